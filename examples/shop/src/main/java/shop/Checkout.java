package shop;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Prices a basket with one query, then asks three carriers side by side. */
@RestController
class Checkout {
    private static final List<String> CARRIERS = List.of("post", "courier", "freight");

    private final JdbcClient database;
    private final Carriers carriers;

    Checkout(JdbcClient database, Carriers carriers) {
        this.database = database;
        this.carriers = carriers;
    }

    record Total(int goodsCents, int shippingCents) {}

    @GetMapping("/checkout")
    Total checkout() {
        int goods = database.sql("select slowly(sum(cents)) from basket").query(Integer.class).single();
        List<CompletableFuture<Integer>> quotes = CARRIERS.stream().map(carriers::quote).toList();
        int shipping = quotes.stream().mapToInt(CompletableFuture::join).min().orElseThrow();
        return new Total(goods, shipping);
    }

    @ExceptionHandler({TaskRejectedException.class, CannotGetJdbcConnectionException.class})
    @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
    void tooBusy() {}
}

package shop;

import java.util.concurrent.CompletableFuture;
import org.springframework.scheduling.annotation.Async;
import org.springframework.stereotype.Service;

@Service
class Carriers {
    @Async(QuoteExecutor.NAME)
    public CompletableFuture<Integer> quote(String carrier) {
        Delays.remoteCall();
        return CompletableFuture.completedFuture(100 * carrier.length());
    }
}

package shop;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** The pool that asks the carriers. Its numbers are in application.yml. */
@Configuration
class QuoteExecutor {
    static final String NAME = "quotes";

    enum Policy {
        ABORT(new ThreadPoolExecutor.AbortPolicy()),
        CALLER_RUNS(new ThreadPoolExecutor.CallerRunsPolicy());

        final RejectedExecutionHandler handler;

        Policy(RejectedExecutionHandler handler) {
            this.handler = handler;
        }
    }

    @ConfigurationProperties("shop.quotes")
    record Settings(
            int corePoolSize,
            int maxPoolSize,
            int queueCapacity,
            int keepAliveSeconds,
            Policy rejectionPolicy) {}

    @Bean(NAME)
    ThreadPoolTaskExecutor quotes(Settings settings, MeterRegistry meters) {
        var executor = new ThreadPoolTaskExecutor();
        executor.setCorePoolSize(settings.corePoolSize());
        executor.setMaxPoolSize(settings.maxPoolSize());
        executor.setQueueCapacity(settings.queueCapacity());
        executor.setKeepAliveSeconds(settings.keepAliveSeconds());
        executor.setRejectedExecutionHandler(settings.rejectionPolicy().handler);
        executor.setTaskDecorator(timed(meters));
        return executor;
    }

    /** Boot reports a pool's sizes but not its task times. These are Micrometer's names for them. */
    private static TaskDecorator timed(MeterRegistry meters) {
        Timer queued = meters.timer("executor.idle", "name", NAME);
        Timer running = meters.timer("executor", "name", NAME);
        return task -> {
            Timer.Sample submitted = Timer.start(meters);
            return () -> {
                submitted.stop(queued);
                running.record(task);
            };
        };
    }
}

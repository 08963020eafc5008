import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Starts Spring Boot on the project in the working folder, once for each line of input, and prints
 * what it built. A line holds the environment: NAME=VALUE, with tabs between.
 */
public class Resolve {
    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            Map<String, Object> variables = new HashMap<>();
            for (String pair : line.split("\t")) {
                String[] parts = pair.split("=", 2);
                if (parts.length == 2) variables.put(parts[0], parts[1]);
            }
            URL[] resources = {Path.of("src/main/resources").toUri().toURL()};
            try (var classes = new URLClassLoader(resources, Resolve.class.getClassLoader())) {
                System.out.println(start(classes, variables));
            } catch (RuntimeException refusal) {
                Throwable cause = NestedExceptionUtils.getMostSpecificCause(refusal);
                System.out.println("refused\t" + cause.toString().replaceAll("\\s+", " "));
            }
        }
    }

    private static String start(ClassLoader classes, Map<String, Object> variables) {
        var application = new SpringApplication(
                new DefaultResourceLoader(classes), TaskExecutionAutoConfiguration.class);
        application.setWebApplicationType(WebApplicationType.NONE);
        application.setBannerMode(Banner.Mode.OFF);
        application.setRegisterShutdownHook(false);
        application.setEnvironment(new StandardEnvironment() {
            @Override
            public Map<String, Object> getSystemEnvironment() {
                return variables;
            }

            // As in Boot's own environment, which is not public: only Boot chooses the profiles.
            @Override
            protected String doGetActiveProfilesProperty() {
                return null;
            }

            @Override
            protected String doGetDefaultProfilesProperty() {
                return null;
            }
        });
        try (var context = application.run(); var hikari = new HikariDataSource()) {
            var environment = context.getEnvironment();
            var pool = context.getBean(ThreadPoolTaskExecutor.class).getThreadPoolExecutor();
            hikari.setJdbcUrl("jdbc:h2:mem:");
            Binder.get(environment).bind("spring.datasource.hikari", Bindable.ofInstance(hikari));
            hikari.validate();
            String[] active = environment.getActiveProfiles();
            return "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d".formatted(
                    String.join(",", active.length > 0 ? active : environment.getDefaultProfiles()),
                    pool.getCorePoolSize(),
                    pool.getMaximumPoolSize(),
                    pool.getQueue().remainingCapacity(),
                    pool.getKeepAliveTime(TimeUnit.SECONDS),
                    pool.allowsCoreThreadTimeOut() ? 1 : 0,
                    hikari.getMaximumPoolSize(),
                    hikari.getConnectionTimeout());
        }
    }
}

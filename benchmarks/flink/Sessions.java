import com.fasterxml.jackson.core.JsonFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;

/**
 * Flink doing only exactly-once sessions, with no mining. Each becomes a record of its items, between tabs.
 *
 * <p>Arguments: the brokers, the input and output topics, the number of clicks, and a folder for checkpoints. Prints
 * its clicks a CPU-second and a second, from when a third of them have warmed up the JVM until the last is read.
 */
public class Sessions {
    static final Duration GAP = Duration.ofMinutes(30);

    record Reading(long clicks, Duration cpu, long nanos) {
        static Reading at(long clicks) {
            return new Reading(clicks, ProcessHandle.current().info().totalCpuDuration().orElseThrow(), System.nanoTime());
        }
    }

    static volatile Reading warm, done;

    /** Takes a click's session and item, and builds nothing of its other fields. */
    static class Clicks extends AbstractDeserializationSchema<Tuple2<String, String>> {
        private static final JsonFactory JSON = new JsonFactory();
        private final long total;
        private long seen;

        Clicks(long total) {
            this.total = total;
        }

        @Override
        public Tuple2<String, String> deserialize(byte[] value) throws IOException {
            if (++seen == total / 3) warm = Reading.at(seen);
            if (seen == total) done = Reading.at(seen);
            var click = new Tuple2<String, String>();
            try (var parser = JSON.createParser(value)) {
                parser.nextToken();
                for (String field; (field = parser.nextFieldName()) != null; ) {
                    parser.nextToken();
                    switch (field) {
                        case "session" -> click.f0 = parser.getText();
                        case "item" -> click.f1 = parser.getText();
                        default -> parser.skipChildren();
                    }
                }
            }
            return click;
        }
    }

    static void main(String[] arguments) throws Exception {
        String brokers = arguments[0], input = arguments[1], output = arguments[2];
        var settings = Configuration.fromMap(Map.of(
                "execution.checkpointing.dir", "file://" + arguments[4],
                "execution.checkpointing.interval", "5s",
                "pipeline.object-reuse", "true",
                "restart-strategy.type", "none",
                "rest.bind-address", "127.0.0.1",
                "state.backend.type", "hashmap"));
        var source = KafkaSource.<Tuple2<String, String>>builder()
                .setBootstrapServers(brokers)
                .setTopics(input)
                .setBounded(OffsetsInitializer.latest())
                .setProperty("check.crcs", "false") // as in librdkafka
                .setProperty("max.poll.records", "2000")
                .setValueOnlyDeserializer(new Clicks(Long.parseLong(arguments[3])))
                .build();
        var sink = KafkaSink.<String>builder()
                .setBootstrapServers(brokers)
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix(output)
                .setProperty("transaction.timeout.ms", "120000")
                .setProperty("batch.size", "262144")
                .setProperty("linger.ms", "100")
                .setRecordSerializer(KafkaRecordSerializationSchema.builder()
                        .setTopic(output)
                        .setValueSerializationSchema(new SimpleStringSchema())
                        .build())
                .build();
        var flink = StreamExecutionEnvironment.createLocalEnvironment(1, settings);
        flink.fromSource(source, WatermarkStrategy.forMonotonousTimestamps(), "clicks")
                .keyBy(click -> click.f0, Types.STRING)
                .window(EventTimeSessionWindows.withGap(GAP))
                .reduce((earlier, later) -> Tuple2.of(earlier.f0, earlier.f1 + "\t" + later.f1))
                .map(session -> session.f1, Types.STRING)
                .sinkTo(sink);
        flink.execute();
        double clicks = done.clicks - warm.clicks;
        IO.println(1e9 * clicks / done.cpu.minus(warm.cpu).toNanos() + " " + 1e9 * clicks / (done.nanos - warm.nanos));
        System.exit(0);
    }
}

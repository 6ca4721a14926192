import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.ByteArrayOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** Debezium embedded with the least that gets its rows into an index, in place of Kafka and a sink connector. */
public class BulkSink {
  static final JsonFactory JSON = new JsonFactory().setRootValueSeparator("\n");
  static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public static void main(String[] args) throws Exception {
    var settings = new Properties();
    settings.load(new FileReader(args[0]));
    var bulk = URI.create(settings.getProperty("sink.index") + "/_bulk?filter_path=errors");
    int workers = Integer.parseInt(settings.getProperty("sink.workers"));
    var engine = DebeziumEngine.create(Connect.class).using(settings).notifying((events, committer) -> {
      var replies = new ArrayList<CompletableFuture<HttpResponse<String>>>();
      for (int worker = 0; worker < workers; worker++) {
        byte[] body = encode(events, worker, workers);
        if (body.length == 0) continue;
        var request = HttpRequest.newBuilder(bulk).header("Content-Type", "application/x-ndjson");
        request.POST(HttpRequest.BodyPublishers.ofByteArray(body));
        replies.add(HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()));
      }
      for (var reply : replies) if (!reply.join().body().equals("{\"errors\":false}")) Runtime.getRuntime().halt(1);
      for (var event : events) committer.markProcessed(event);
      committer.markBatchFinished();
    }).build();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      try {
        engine.close();
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }));
    engine.run();
  }

  /** One id always goes to the same worker, which keeps its changes in order. */
  static byte[] encode(List<ChangeEvent<SourceRecord, SourceRecord>> events, int worker, int workers) {
    var bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = JSON.createGenerator(bytes)) {
      for (var event : events) {
        if (!(event.value().value() instanceof Struct change) || change.schema().field("after") == null) continue;
        Struct row = change.getStruct("after");
        if (row == null || Math.floorMod(row.get("id").hashCode(), workers) != worker) continue;
        json.writeRawValue("{\"index\":{\"_id\":\"" + row.get("id") + "\"}}");
        json.writeStartObject();
        for (Field field : row.schema().fields()) {
          json.writeFieldName(field.name());
          Object value = row.get(field);
          if (value != null && "io.debezium.data.Json".equals(field.schema().name())) json.writeRawValue((String) value);
          else json.writeObject(value);
        }
        json.writeEndObject();
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    if (bytes.size() > 0) bytes.write('\n');
    return bytes.toByteArray();
  }
}

import java.util.List;
import org.apache.calcite.avatica.server.AvaticaServerConfiguration;
import org.apache.calcite.avatica.server.ServerCustomizer;
import org.apache.hadoop.conf.Configuration;
import org.apache.phoenix.queryserver.server.ServerCustomizersFactory;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/** The Query Server listens on every address and has no setting against it, but it loads this service. */
public class LoopbackOnly implements ServerCustomizersFactory {
  private static void bind(Server server) {
    for (Connector connector : server.getConnectors()) ((ServerConnector) connector).setHost("127.0.0.1");
  }

  @Override
  public List<ServerCustomizer<Server>> createServerCustomizers(Configuration site, AvaticaServerConfiguration unused) {
    return List.of(LoopbackOnly::bind);
  }
}

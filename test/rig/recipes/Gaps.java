package millrace;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.lucene.analysis.core.WhitespaceTokenizer;
import org.elasticsearch.Build;
import org.elasticsearch.client.internal.node.NodeClient;
import org.elasticsearch.cluster.metadata.IndexNameExpressionResolver;
import org.elasticsearch.cluster.node.DiscoveryNodes;
import org.elasticsearch.common.io.stream.NamedWriteableRegistry;
import org.elasticsearch.common.settings.*;
import org.elasticsearch.features.NodeFeature;
import org.elasticsearch.index.analysis.TokenFilterFactory;
import org.elasticsearch.index.analysis.TokenizerFactory;
import org.elasticsearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.elasticsearch.plugins.*;
import org.elasticsearch.rest.*;

/**
 * Fills two gaps in Elastic's minimal build of version 9. It has no root page, and it cannot create its security index,
 * whose settings name analysis parts from a module that it lacks. Unlike the real root page, this one asks for no right.
 */
public class Gaps extends Plugin implements ActionPlugin, AnalysisPlugin {
  private static final class RootPage extends BaseRestHandler {
    @Override
    public String getName() {
      return "millrace_root";
    }

    @Override
    public List<Route> routes() {
      return List.of(RestRequest.Method.GET, RestRequest.Method.HEAD).stream().map(m -> new Route(m, "/")).toList();
    }

    @Override
    protected RestChannelConsumer prepareRequest(RestRequest request, NodeClient client) {
      return channel -> {
        var page = channel.newBuilder().startObject();
        page.field("name", client.settings().get("node.name"));
        page.field("cluster_name", client.settings().get("cluster.name"));
        page.startObject("version");
        page.field("number", Build.current().version()).field("build_flavor", Build.current().flavor());
        page.endObject().field("tagline", "You Know, for Search").endObject();
        channel.sendResponse(new RestResponse(RestStatus.OK, page));
      };
    }
  }

  @Override
  public Collection<RestHandler> getRestHandlers(
      Settings settings,
      NamedWriteableRegistry registry,
      RestController controller,
      ClusterSettings clusterSettings,
      IndexScopedSettings indexSettings,
      SettingsFilter filter,
      IndexNameExpressionResolver resolver,
      Supplier<DiscoveryNodes> nodes,
      Predicate<NodeFeature> features) {
    return List.of(new RootPage());
  }

  @Override
  public Map<String, AnalysisProvider<TokenizerFactory>> getTokenizers() {
    return Map.of(
        "uax_url_email", (index, env, name, settings) -> TokenizerFactory.newFactory(name, WhitespaceTokenizer::new));
  }

  @Override
  public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
    AnalysisProvider<TokenFilterFactory> unchanged = (index, env, name, settings) -> TokenFilterFactory.IDENTITY_FILTER;
    return Map.of("unique", unchanged, "pattern_capture", unchanged);
  }
}

import java.io.File;
import java.io.FileWriter;
import java.io.Writer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/** HDFS and YARN with one node each. It writes its clients' configuration, and runs until killed. */
public class MiniCluster {
  public static void main(String[] arguments) throws Exception {
    // Or the servers' threads would keep a cluster that failed to start alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    Configuration conf = new YarnConfiguration();
    conf.set(MiniDFSCluster.HDFS_MINIDFS_BASEDIR, new File("hdfs").getAbsolutePath());
    conf.setInt("dfs.replication", 1);
    conf.set("dfs.datanode.hostname", "localhost");
    MiniDFSCluster hdfs = new MiniDFSCluster.Builder(conf).build();
    hdfs.waitActive();

    conf.set("fs.defaultFS", hdfs.getURI().toString());
    conf.set("yarn.resourcemanager.bind-host", "127.0.0.1");
    conf.set("yarn.nodemanager.bind-host", "127.0.0.1");
    conf.setInt("yarn.minicluster.yarn.nodemanager.resource.memory-mb", 8192);
    conf.set("yarn.scheduler.capacity.root.queues", "default");
    conf.setInt("yarn.scheduler.capacity.root.default.capacity", 100);
    conf.setFloat("yarn.scheduler.capacity.maximum-am-resource-percent", 1);
    // The machine's own disk and memory are not what is being tested.
    conf.setBoolean("yarn.nodemanager.disk-health-checker.enable", false);
    conf.setFloat("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", 100);
    conf.setBoolean("yarn.nodemanager.pmem-check-enabled", false);
    conf.setBoolean("yarn.nodemanager.vmem-check-enabled", false);
    conf.setInt("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 100);
    MiniYARNCluster yarn = new MiniYARNCluster("yarn", 1, 1, 1);
    yarn.init(conf);
    yarn.start();
    yarn.waitForNodeManagersToConnect(600_000);

    // HDFS has named a class here that only the mini cluster has.
    yarn.getConfig().unset("net.topology.node.switch.mapping.impl");
    try (Writer file = new FileWriter(arguments[0])) {
      yarn.getConfig().writeXml(file);
    }
    System.out.println("Ready at " + hdfs.getURI());
    Thread.currentThread().join();
  }
}

import java.io.File;
import java.io.PrintWriter;
import org.semanticweb.elk.owlapi.ElkReasoner;
import org.semanticweb.elk.owlapi.ElkReasonerFactory;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.io.FileDocumentSource;
import org.semanticweb.owlapi.model.OWLClass;
import org.semanticweb.owlapi.model.OWLEntity;
import org.semanticweb.owlapi.model.OWLOntology;
import org.semanticweb.owlapi.model.OWLOntologyLoaderConfiguration;
import org.semanticweb.owlapi.rdf.turtle.parser.TurtleOntologyParser;
import org.semanticweb.owlapi.reasoner.Node;

/**
 * Classifies a file of N-Triples with ELK, and prints the equivalences, direct superclasses and
 * direct types as HermiT's command line does. Java runs this file from its source.
 */
public class Classify {
  static final PrintWriter OUT = new PrintWriter(System.out);

  public static void main(String[] arguments) throws Exception {
    OWLOntology ontology = OWLManager.createOWLOntologyManager().createOntology();
    FileDocumentSource file = new FileDocumentSource(new File(arguments[0]));
    new TurtleOntologyParser().parse(file, ontology, new OWLOntologyLoaderConfiguration());
    ElkReasoner elk = new ElkReasonerFactory().createReasoner(ontology);

    ontology.classesInSignature().map(elk::getEquivalentClasses).distinct().forEach(node -> {
      if (node.getSize() > 1) {
        print("EquivalentClasses", node.entities().toArray(OWLEntity[]::new));
      }
      OWLClass below = node.getRepresentativeElement();
      if (!node.isBottomNode()) {
        for (Node<OWLClass> above : elk.getSuperClasses(below, true)) {
          print("SubClassOf", below, above.getRepresentativeElement());
        }
      }
    });
    ontology.individualsInSignature().forEach(individual -> {
      for (Node<OWLClass> type : elk.getTypes(individual, true)) {
        print("Type", individual, type.getRepresentativeElement());
      }
    });
    if (elk.getInternalReasoner().getInstanceTaxonomy().getIncompletenessMonitor()
        .isIncompletenessDetected()) {
      print("Incomplete");
    }
    OUT.flush();
    // ELK's workers would keep the JVM alive for a while.
    System.exit(0);
  }

  static void print(String kind, OWLEntity... names) {
    OUT.print(kind + "(");
    for (OWLEntity name : names) {
      OUT.print(" <" + name.getIRI() + ">");
    }
    OUT.println(" )");
  }
}

"""Adding the inferences of the HermiT reasoner, which owlready2 runs."""

import io
import shutil

import pyoxigraph as ox

from ontokit.errors import FileError, OptionError
from ontokit.loading.extraction import Extraction
from ontokit.loading.options import Options
from ontokit.loading.vocabulary import LocalStore, Vocabulary, common_query
from ontokit.poset.draft import IS_A, Draft


def add_inferences(store: ox.Store, draft: Draft) -> None:
    """Add the direct superclasses, equivalences and unsatisfiable classes that follow."""
    inferred = ox.Store()
    inferred.bulk_load(_classify(store), ox.RdfFormat.N_TRIPLES, lenient=True)
    found = Extraction(LocalStore(inferred), Vocabulary.shipped("owl", Options()), Options(), [])
    asserted = set(draft.edges[IS_A])
    draft.inferred = [edge for edge in found.pairs("edges") if edge not in asserted]
    draft.equivalent += found.pairs("equivalents")
    draft.unsatisfiable |= found.values("unsatisfiable")


def _classify(store: ox.Store) -> bytes:
    import owlready2

    if not shutil.which(owlready2.JAVA_EXE):
        raise OptionError(
            "reason=True runs HermiT, which needs Java, and there is no java on the PATH. "
            "Install a Java runtime (on Debian: apt install default-jre-headless)."
        )
    # Given a user's file as it is, owlready2 would fetch its imports and run code that it names.
    axioms = store.query(common_query("axioms"))
    assert isinstance(axioms, ox.QueryTriples)
    triples = axioms.serialize(format=ox.RdfFormat.N_TRIPLES) or b""
    world, result = owlready2.World(), io.BytesIO()
    try:
        asserted = world.get_ontology("urn:ontokit:asserted#")
        asserted.load(fileobj=io.BytesIO(triples), format="ntriples")
        inferred = world.get_ontology("urn:ontokit:inferred#")
        with inferred:
            owlready2.sync_reasoner_hermit(world, debug=0, ignore_unsupported_datatypes=True)
        inferred.save(result, format="ntriples")
    except owlready2.OwlReadyInconsistentOntologyError:
        raise FileError("HermiT finds the ontology inconsistent, and infers nothing.") from None
    except owlready2.OwlReadyError as error:
        raise FileError(f"HermiT failed: {' '.join(str(error).split())[:300]}") from None
    finally:
        world.close()
    return result.getvalue()

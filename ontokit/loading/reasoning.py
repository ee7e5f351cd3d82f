"""What HermiT infers, by way of owlready2."""

from __future__ import annotations

import io
import shutil

import pyoxigraph as ox

from ontokit.errors import FileError, OptionError
from ontokit.loading.extraction import Extraction
from ontokit.loading.options import Options
from ontokit.loading.vocabulary import Local, Vocabulary, common
from ontokit.poset.draft import IS_A, Draft


def add_inferences(store: ox.Store, draft: Draft) -> None:
    """Add the direct superclasses, equivalences and unsatisfiable classes that follow."""
    inferred = ox.Store()
    inferred.bulk_load(_classify(store), ox.RdfFormat.N_TRIPLES, lenient=True)
    found = Extraction(Local(inferred), Vocabulary.shipped("owl", Options()), Options(), [])
    asserted = set(draft.edges[IS_A])
    edges = ((child.value, parent.value) for child, parent in found.rows("edges"))
    draft.inferred = [edge for edge in edges if edge not in asserted]
    draft.equivalent += [(a.value, b.value) for a, b in found.rows("equivalents")]
    draft.unsatisfiable |= found.values("unsatisfiable")


def _classify(store: ox.Store) -> bytes:
    import owlready2

    if not shutil.which(owlready2.JAVA_EXE):
        raise OptionError(
            "reason=True runs HermiT, which needs Java, and there is no java on the PATH. "
            "Install a Java runtime (on Debian: apt install default-jre-headless)."
        )
    # Given a user's file as it is, owlready2 would fetch its imports and run code that it names.
    axioms = store.query(common("axioms"))
    assert isinstance(axioms, ox.QueryTriples)
    triples = axioms.serialize(format=ox.RdfFormat.N_TRIPLES) or b""
    world, result = owlready2.World(), io.BytesIO()
    try:
        world.get_ontology("urn:ontokit:asserted#").load(
            fileobj=io.BytesIO(triples), format="ntriples"
        )
        inferred = world.get_ontology("urn:ontokit:inferred#")
        with inferred:
            owlready2.sync_reasoner_hermit(world, debug=0, ignore_unsupported_datatypes=True)
        inferred.save(result, format="ntriples")
    except owlready2.OwlReadyInconsistentOntologyError:
        raise FileError(
            "HermiT finds the ontology inconsistent, so nothing can be inferred."
        ) from None
    except owlready2.OwlReadyError as error:
        raise FileError(f"HermiT failed: {' '.join(str(error).split())[:300]}") from None
    finally:
        world.close()
    return result.getvalue()

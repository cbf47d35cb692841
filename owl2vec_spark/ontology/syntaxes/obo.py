"""OBO 1.2 and 1.4, mapped to OWL as the OWL API maps them.

fastobo and Horned-OWL stop at the first malformed date or cross-reference list, which released
ontologies do hold. Here a clause that cannot be read is skipped and counted. Qualifiers and
cross-reference lists only annotate an axiom, so they are left out, but for those that change
its meaning: `gci_relation`, the cardinalities and `all_only`.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from owl2vec_spark.data.namespaces import (
    OBO,
    OBO_IN_OWL,
    OWL,
    RDFS,
    STANDARD_PREFIXES,
    SUBCLASS_OF,
    TYPE,
)
from owl2vec_spark.ontology.content import Content, lines_of
from owl2vec_spark.ontology.document import Document, Skipped, Unreadable
from owl2vec_spark.ontology.sources import InMemory
from owl2vec_spark.ontology.syntaxes.obo_clauses import (
    QUOTED,
    Clause,
    Malformed,
    identifiers,
    is_true,
    plain,
    read_frames,
    unescape,
)
from owl2vec_spark.ontology.terms import STRING

Handler = Callable[[str, str], None]  # takes the frame's IRI and a clause's value

DEFINITION = OBO + "IAO_0000115"
REPLACED_BY = OBO + "IAO_0100001"
_CHARACTERISTICS = {
    "is_transitive": "TransitiveProperty",
    "is_symmetric": "SymmetricProperty",
    "is_asymmetric": "AsymmetricProperty",
    "is_reflexive": "ReflexiveProperty",
    "is_functional": "FunctionalProperty",
    "is_inverse_functional": "InverseFunctionalProperty",
}
_CLASS, _RELATION, _INDIVIDUAL = OWL + "Class", OWL + "ObjectProperty", OWL + "NamedIndividual"
_KINDS = {"term": _CLASS, "typedef": _RELATION, "instance": _INDIVIDUAL}
_TEXT = {
    "name": RDFS + "label",
    "comment": RDFS + "comment",
    "remark": RDFS + "comment",
    "namespace": OBO_IN_OWL + "hasOBONamespace",
    "format-version": OBO_IN_OWL + "hasOBOFormatVersion",
    "replaced_by": REPLACED_BY,
    **{tag: OBO_IN_OWL + tag for tag in ("consider", "created_by", "creation_date")},
}
_QUOTED_TEXT = {
    "def": DEFINITION,
    "expand_expression_to": OBO + "IAO_0000424",
    "expand_assertion_to": OBO + "IAO_0000425",
}
SYNONYMS = {
    scope.upper(): f"{OBO_IN_OWL}has{scope}Synonym"
    for scope in ("Exact", "Broad", "Narrow", "Related")
}
_CLASS_AXIOMS = {
    "is_a": SUBCLASS_OF,
    "equivalent_to": OWL + "equivalentClass",
    "disjoint_from": OWL + "disjointWith",
}
_PROPERTY_AXIOMS = {
    "is_a": RDFS + "subPropertyOf",
    "equivalent_to": OWL + "equivalentProperty",
    "disjoint_from": OWL + "propertyDisjointWith",
    "inverse_of": OWL + "inverseOf",
}
_BOUNDS = {"cardinality": "exact", "minCardinality": "min", "maxCardinality": "max"}
# Tags that the OWL API keeps as annotations under their own names.
_REMARKS = {
    *("builtin", "is_anonymous", "is_class_level", "is_metadata_tag", "is_cyclic"),
    *("is_anti_symmetric", "disjoint_over"),
}


def read(content: Content, document: Document) -> None:
    _Translation(content, document).run()


class _Translation:
    """The state of one file's translation, with a method for each kind of clause."""

    def __init__(self, content: Content, document: Document) -> None:
        self.content, self.document = content, document
        self.triples, self.skipped = document.triples, document.skipped
        self.unfinished_line: int | None = None
        self.prefixes: dict[str, str] = {}
        self.ontology = "TEMP"  # the OWL API's name for an ontology that has none
        self.default_namespace: str | None = None
        self.shorthands: dict[str, str] = {}
        self.annotation_properties: set[str] = set()
        self.class_level: set[str] = set()
        self.operands: dict[tuple[str, str], tuple[int, list[str | None]]] = {}
        self.frame_line = 0
        self.iri: Callable[[str], str] = lru_cache(2**16)(self._expand)

    def run(self) -> None:
        frames = read_frames(lines_of(self.content.text_blocks()), self.skipped)
        self._header(next(frames)[2])
        handlers = self._handlers()
        for kind, line, clauses in frames:
            identifier = next((plain(value) for tag, value, _ in clauses if tag == "id"), "")
            if kind not in _KINDS:
                self.skipped.add("frames of an unknown kind", line)
            elif not identifier:
                self.skipped.add("frames without an id", line)
            else:
                self.frame_line = line
                self._frame(kind, identifier, clauses, handlers[kind])
        for _, first_line in self.skipped.kinds.values():
            self._check_not_cut_off(first_line)
        self._definitions()
        self.document.prefixes = self.prefixes

    def _definitions(self) -> None:
        """Without one of its operands, a definition would say what its authors did not."""
        for (operator, subject), (line, operands) in self.operands.items():
            if len(operands) == 1 or None in operands:
                self.skipped.add("definitions with a missing operand", line)
            else:
                defined = self.triples.combination(operator, list(filter(None, operands)))
                self.triples.add(subject, OWL + "equivalentClass", defined)

    def _header(self, clauses: list[Clause]) -> None:
        for tag, value, line in clauses:
            if tag == "id":
                raise Unreadable(f"the id at line {line} has no [Term] or [Typedef] line above it")
            if tag == "ontology":
                self.ontology = plain(value)
            elif tag == "default-namespace":
                self.default_namespace = plain(value)
            elif tag == "idspace" and len(words := value.split()) >= 2:
                self.prefixes[words[0]] = unescape(words[1])
            elif tag == "idspace":
                self.skipped.add("malformed idspace clauses", line)
        self._survey_relations()
        subject = self._ontology_iri(self.ontology)
        if self.ontology == "TEMP":
            subject = self.triples.blank()
        self.triples.add(subject, TYPE, OWL + "Ontology")
        for tag, value, line in clauses:
            if tag == "data-version" and self.ontology != "TEMP" and ":" not in self.ontology:
                version = f"{OBO}{self.ontology}/{plain(value)}/{self.ontology}.owl"
                self.triples.add(subject, OWL + "versionIRI", version)
            elif tag == "data-version":
                self.triples.text(subject, OWL + "versionInfo", plain(value))
            elif tag == "import":
                self.triples.add(subject, OWL + "imports", self._ontology_iri(plain(value)))
            elif tag == "owl-axioms":
                self._embedded_axioms(value, line)
            elif tag.startswith("treat-xrefs-as"):
                self.skipped.add("treat-xrefs-as macros", line)
            elif tag in _TEXT and plain(value):
                self._text(_TEXT[tag], subject, value)

    @staticmethod
    def _ontology_iri(name: str) -> str:
        is_address = ":" in name or name.endswith((".obo", ".owl", ".gz"))
        return name if is_address else f"{OBO}{name}.owl"

    def _embedded_axioms(self, value: str, line: int) -> None:
        """The header holds, in functional syntax, the axioms that OBO cannot express."""
        from owl2vec_spark.ontology.syntaxes import functional

        axioms = InMemory(unescape(value).encode(), self._ontology_iri(self.ontology))
        try:
            functional.read(Content(axioms), self.document)
        except Unreadable as error:
            raise Unreadable(f"in the owl-axioms at line {line}, {error}") from error
        for what, (count, first_line) in self.skipped.kinds.items():
            self.skipped.kinds[what] = count, first_line or line

    def _from_first_typedef(self) -> Iterator[tuple[int, bytes]]:
        """The blocks from there on. This pass also finds whether the last line is finished."""
        found = None
        for line, block in self.content.text_blocks():
            self.unfinished_line = None if block.endswith(b"\n") else line + block.count(b"\n")
            if found:
                yield line, block
            elif found := re.search(rb"\[\s*(?i:typedef)\s*\]", block):
                yield line, block[found.start() :]

    def _survey_relations(self) -> None:
        """Typedefs come last in a file, yet decide how the terms' relations are read."""
        for kind, _, clauses in read_frames(lines_of(self._from_first_typedef()), Skipped()):
            if kind != "typedef":
                continue
            values = [(tag, plain(value)) for tag, value, _ in clauses]
            identifier = dict(values).get("id", "")
            xrefs = [value.split()[0] for tag, value in values if tag == "xref" and ":" in value]
            if xrefs and ":" not in identifier:
                standard = [xref for xref in xrefs if xref.startswith(("BFO:", "RO:"))]
                self.shorthands[identifier] = (standard or xrefs)[-1 if standard else 0]
            if ("is_metadata_tag", "true") in values:
                self.annotation_properties.add(self._expand(identifier))
            if ("is_class_level", "true") in values:
                self.class_level.add(self._expand(identifier))

    def _expand(self, identifier: str) -> str:
        identifier = unescape(self.shorthands.get(identifier, identifier))
        prefix, colon, local = identifier.partition(":")
        if not colon:
            stem = self.ontology if ":" in self.ontology else OBO + self.ontology
            return f"{stem}#{identifier}"
        if local.startswith("//") or prefix in ("urn", "mailto"):
            return identifier
        if namespace := self.prefixes.get(prefix) or STANDARD_PREFIXES.get(prefix):
            return namespace + local
        return f"{OBO}{prefix}{'#_' if '_' in local else '_'}{local}"

    def _handlers(self) -> dict[str, dict[str, Handler]]:
        common: dict[str, Handler] = {
            **{tag: partial(self._text, predicate) for tag, predicate in _TEXT.items()},
            **{tag: partial(self._text, OBO_IN_OWL + tag) for tag in _REMARKS},
            **{tag: partial(self._quoted, predicate) for tag, predicate in _QUOTED_TEXT.items()},
            **{f"{s.lower()}_synonym": partial(self._quoted, p) for s, p in SYNONYMS.items()},
            **dict.fromkeys(("xref", "xref_analog", "xref_unknown"), self._xref),
            "id": partial(self._text, OBO_IN_OWL + "id"),
            "synonym": self._synonym,
            "subset": partial(self._link, OBO_IN_OWL + "inSubset", None),
            "is_obsolete": self._obsolete,
            "property_value": self._property_value,
        }
        term: dict[str, Handler] = {
            **{tag: partial(self._class_axiom, p) for tag, p in _CLASS_AXIOMS.items()},
            "alt_id": partial(self._alt_id, _CLASS),
            "relationship": self._relationship,
            "intersection_of": partial(self._operand, "intersectionOf"),
            "union_of": partial(self._operand, "unionOf"),
        }
        typedef: dict[str, Handler] = {
            **{tag: partial(self._property_axiom, p) for tag, p in _PROPERTY_AXIOMS.items()},
            **{tag: partial(self._characteristic, kind) for tag, kind in _CHARACTERISTICS.items()},
            **{tag: partial(self._link, RDFS + tag, _CLASS) for tag in ("domain", "range")},
            **dict.fromkeys(("holds_over_chain", "equivalent_to_chain"), self._chain),
            "alt_id": partial(self._alt_id, _RELATION),
            "transitive_over": self._transitive_over,
            "relationship": self._assertion,
        }
        instance: dict[str, Handler] = {
            "alt_id": partial(self._alt_id, _INDIVIDUAL),
            "instance_of": partial(self._link, TYPE, _CLASS),
            "relationship": self._assertion,
        }
        return {"term": common | term, "typedef": common | typedef, "instance": common | instance}

    def _frame(
        self,
        kind: str,
        identifier: str,
        clauses: list[Clause],
        handlers: dict[str, Handler],
    ) -> None:
        subject = self.iri(identifier)
        if kind == "typedef":
            self._relation(identifier)
            if identifier in self.shorthands:
                self.triples.text(subject, OBO_IN_OWL + "shorthand", identifier)
        else:
            self.triples.declare(subject, _KINDS[kind])
        tags = [clause[0] for clause in clauses]
        if tags.count("id") > 1:
            line = [line for tag, _, line in clauses if tag == "id"][1]
            raise Unreadable(f"the id at line {line} has no [Term] or [Typedef] line above it")
        for tag, value, line in clauses:
            try:
                handlers[tag](subject, value)
            except KeyError:
                self.skipped.add("clauses with a tag that has no meaning in their frame", line)
            except Malformed:
                self.skipped.add(f"malformed {tag} clauses", line)
                self._check_not_cut_off(line)
        if self.default_namespace and "namespace" not in tags:
            self.triples.text(subject, _TEXT["namespace"], self.default_namespace)

    def _check_not_cut_off(self, line: int | None) -> None:
        """OBO has no closing mark. Only a last line that is unfinished shows a cut."""
        if line and line == self.unfinished_line:
            raise Unreadable(f"it is cut off in the middle of line {line}")

    def _class(self, identifier: str) -> str:
        return self.triples.declare(self.iri(identifier), _CLASS)

    def _relation(self, identifier: str) -> str:
        iri = self.iri(identifier)
        annotates = iri in self.annotation_properties
        return self.triples.declare(iri, OWL + "AnnotationProperty" if annotates else _RELATION)

    def _text(self, predicate: str, subject: str, value: str) -> None:
        if "!" in value or "{" in value or "\\" in value:
            value = plain(value)
        if not value:
            raise Malformed
        self.triples.add(subject, predicate, value, STRING)

    def _quoted(self, predicate: str | None, subject: str, value: str) -> None:
        if not (quoted := QUOTED.match(value)):
            raise Malformed
        predicate = predicate or SYNONYMS.get(quoted[2]) or SYNONYMS["RELATED"]
        self.triples.add(subject, predicate, unescape(quoted[1]), STRING)

    def _synonym(self, subject: str, value: str) -> None:
        self._quoted(None, subject, value)

    def _xref(self, subject: str, value: str) -> None:
        self._text(OBO_IN_OWL + "hasDbXref", subject, value.partition(' "')[0].rstrip())

    def _link(self, predicate: str, kind: str | None, subject: str, value: str) -> None:
        target = self.iri(identifiers(value, 1)[0][0])
        self.triples.add(subject, predicate, self.triples.declare(target, kind) if kind else target)

    def _obsolete(self, subject: str, value: str) -> None:
        if is_true(value):
            self.triples.flag(subject, OWL + "deprecated")

    def _alt_id(self, kind: str, subject: str, value: str) -> None:
        """A merged id is also a deprecated entity, which the frame's own replaces."""
        (identifier,), _ = identifiers(value, 1)
        self.triples.text(subject, OBO_IN_OWL + "hasAlternativeId", identifier)
        if (merged := self.iri(identifier)) != subject:
            self.triples.flag(self.triples.declare(merged, kind), OWL + "deprecated")
            self.triples.add(merged, REPLACED_BY, subject)
            self.triples.add(merged, OBO + "IAO_0000231", OBO + "IAO_0000227")

    def _property_value(self, subject: str, value: str) -> None:
        parts = re.match(r'(\S+)\s+(?:"((?:[^"\\]|\\.)*+)"|([^\s"]+))\s*([^\s!{]*)', value)
        if not parts:
            raise Malformed
        predicate, text, target, datatype = parts.groups()
        if target and not datatype:
            self.triples.add(subject, self.iri(predicate), self.iri(target))
        else:
            datatype = self.iri(datatype) if datatype else STRING
            self.triples.add(subject, self.iri(predicate), unescape(target or text), datatype)

    def _in_context(self, subject: str, qualifiers: dict[str, str]) -> str:
        """With `gci_relation` r and `gci_filler` F, a clause holds of (A and r some F) alone."""
        relation, filler = qualifiers.get("gci_relation"), qualifiers.get("gci_filler")
        if relation is None and filler is None:
            return subject
        if not relation or not filler:
            raise Malformed
        context = self._restriction(relation, filler, {})
        return self.triples.combination("intersectionOf", [subject, context])

    def _class_axiom(self, predicate: str, subject: str, value: str) -> None:
        (target,), qualifiers = identifiers(value, 1)
        self.triples.add(self._in_context(subject, qualifiers), predicate, self._class(target))

    def _relationship(self, subject: str, value: str) -> None:
        (relation, filler), qualifiers = identifiers(value, 2)
        if self.iri(relation) in self.annotation_properties:
            self._assertion(subject, value)
        else:
            restriction = self._restriction(relation, filler, qualifiers)
            self.triples.add(self._in_context(subject, qualifiers), SUBCLASS_OF, restriction)

    def _restriction(self, relation: str, filler: str, qualifiers: dict[str, str]) -> str:
        triples = self.triples
        counts = {bound: qualifiers[name] for name, bound in _BOUNDS.items() if name in qualifiers}
        if not all(count.isdecimal() for count in counts.values()):
            raise Malformed
        relation = self._relation(relation)
        if relation in self.class_level and not counts:
            return triples.restriction(relation, "hasValue", self.iri(filler))
        filler = self._class(filler)
        if "0" in (counts.get("exact"), counts.get("max")):
            complement = triples.blank(_CLASS)
            triples.add(complement, OWL + "complementOf", filler)
            return triples.restriction(relation, "allValuesFrom", complement)
        parts = [triples.cardinality(relation, *count, filler) for count in counts.items()]
        if not parts and qualifiers.get("all_only") == "true":
            parts.append(triples.restriction(relation, "allValuesFrom", filler))
            if qualifiers.get("all_some") == "true":
                parts.append(triples.restriction(relation, "someValuesFrom", filler))
        parts = parts or [triples.restriction(relation, "someValuesFrom", filler)]
        return triples.combination("intersectionOf", parts)

    def _operand(self, operator: str, subject: str, value: str) -> None:
        _, operands = self.operands.setdefault((operator, subject), (self.frame_line, []))
        operands.append(None)  # stays if the clause is malformed
        ids, qualifiers = identifiers(value, 1, 2)
        if len(ids) == 1:
            operands[-1] = self._class(ids[0])
        else:
            operands[-1] = self._restriction(ids[0], ids[1], qualifiers)

    def _assertion(self, subject: str, value: str) -> None:
        (relation, target), _ = identifiers(value, 2)
        self.triples.add(subject, self._relation(relation), self.iri(target))

    def _property_axiom(self, predicate: str, subject: str, value: str) -> None:
        target = identifiers(value, 1)[0][0]
        annotates = subject in self.annotation_properties
        self.triples.add(subject, predicate, (self.iri if annotates else self._relation)(target))

    def _characteristic(self, kind: str, subject: str, value: str) -> None:
        if is_true(value):
            self.triples.add(subject, TYPE, OWL + kind)

    def _chain(self, subject: str, value: str) -> None:
        links = [self._relation(link) for link in identifiers(value, *range(2, 10))[0]]
        self.triples.add(subject, OWL + "propertyChainAxiom", self.triples.sequence(links))

    def _transitive_over(self, subject: str, value: str) -> None:
        links = [subject, self._relation(identifiers(value, 1)[0][0])]
        self.triples.add(subject, OWL + "propertyChainAxiom", self.triples.sequence(links))

"""What is particular to each format."""

import gzip
import io

import pytest
import xlsxwriter

from hetlink.errors import InputError
from hetlink.loaders import read_graph
from tests.loaders.graphs import contents, edge_list, node_list, properties, write


def test_rdf(load):
    turtle = """\ufeff@prefix : <http://example.org/> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :a a :Drug, <http://www.w3.org/2002/07/owl#NamedIndividual> ; rdfs:label "Aspirine"@fr, "aspirin"@en ;
       :treats :b ; :mass 180 ; :note [ :by :b ] .
    :b a :Disease ; rdfs:subClassOf :c . :c a :Disease . :treats rdfs:domain :Drug ."""
    graph = load(gzip.compress(turtle.encode()), suffix=".ttl.gz")
    a, b, c = (f"http://example.org/{name}" for name in "abc")
    assert node_list(graph) == [("Disease", b, "b"), ("Disease", c, "c"), ("Drug", a, "aspirin")]
    assert edge_list(graph) == [(b, "subClassOf", c), (a, "treats", b)]
    assert [relation.hierarchy for relation in graph.relations] == [True, False]
    with pytest.raises(InputError, match="edges.nt .* line 2"):
        load(f"<{a}> <{b}> <{c}> .\n<{a}> <{b}> <http://exa", suffix=".nt")


def test_rdf_predicates_that_share_a_name_stay_apart(load):
    graph = load("<x:a> <http://one/p> <x:b> .\n<x:a> <http://two/p> <x:c> .\n", suffix=".nt")
    assert edge_list(graph) == [("x:a", "http://one/p", "x:b"), ("x:a", "http://two/p", "x:c")]


def test_primekg_in_one_file_or_two(load):
    whole = load(
        "relation,display_relation,x_index,x_id,x_type,x_name,x_source,y_index,y_id,y_type,y_name,y_source\n"
        "indication,indication,1,2,disease,flu,MONDO,0,DB1,drug,pill,DrugBank\n"
        "indication,indication,0,DB1,drug,pill,DrugBank,1,2,disease,flu,MONDO\n"
        "protein_protein,ppi,2,2,gene/protein,A,NCBI,3,1,gene/protein,B,NCBI\n"
        "protein_protein,ppi,3,1,gene/protein,B,NCBI,2,2,gene/protein,A,NCBI\n"
    )
    assert edge_list(whole) == [("DB1", "indication", "2"), ("1", "protein_protein", "2")]
    assert [(r.source, r.symmetric) for r in whole.relations] == [("drug", False), ("gene/protein", True)]
    edges = (
        "relation,display_relation,x_index,y_index\nindication,indication,0,1\nindication,indication,1,0\n"
        "protein_protein,ppi,2,3\nprotein_protein,ppi,3,2\n"
    )
    nodes = (
        "node_index,node_id,node_type,node_name,node_source\n0,DB1,drug,pill,DrugBank\n1,2,disease,flu,MONDO\n"
        "2,2,gene/protein,A,NCBI\n3,1,gene/protein,B,NCBI\n"
    )
    assert contents(load(edges, nodes)) == contents(whole)
    with pytest.raises(InputError, match="--nodes"):
        load(edges)


@pytest.mark.parametrize("title", ["", "My copy\t\t\n"])
def test_drkg(load, title):
    binds, treats = "STRING::BINDING::Gene:Gene", "DRUGBANK::treats::Compound:Disease"
    graph = load(f"{title}Gene::2\t{binds}\tGene::1\nCompound::DB1\t{treats}\tDisease::MESH:D1\n", suffix=".tsv")
    assert edge_list(graph) == [("Compound::DB1", treats, "Disease::MESH:D1"), ("Gene::2", binds, "Gene::1")]
    assert [(r.target, r.symmetric) for r in graph.relations] == [("Disease", False), ("Gene", True)]


def test_kgx(load):
    graph = load(
        "id\tsubject\tpredicate\tobject\trelation\tcategory\tnegated\n"
        "e1\tG:1\tbiolink:interacts_with\tG:2\tRO:1\tbiolink:Association\t\n"
        "e2\tG:1\tbiolink:causes\tD:1\tRO:2\tbiolink:Association\tTrue\n"
        "e3\tD:1\tbiolink:subclass_of\tD:2\tRO:3\tbiolink:Association\tFalse\n",
        "id\tcategory\tname\ttype\nG:1\tbiolink:BiologicalEntity|biolink:Gene\tA\t\n"
        "G:2\tbiolink:Gene|biolink:BiologicalEntity|biolink:NamedThing\tB\t\n"
        "D:1\tbiolink:BiologicalEntity|biolink:Disease\tflu\t\nD:2\tbiolink:Disease\till\t\n",
        ".tsv",
    )
    assert edge_list(graph) == [
        ("G:1", "NOT_biolink:causes", "D:1"),
        ("G:1", "biolink:interacts_with", "G:2"),
        ("D:1", "biolink:subclass_of", "D:2"),
    ]
    flags = [(r.source, r.symmetric, r.hierarchy) for r in graph.relations[1:]]
    assert flags == [("biolink:Gene", True, False), ("biolink:Disease", False, True)]


def test_older_kgx_and_lists(load):
    graph = load(
        "subject\tedge_label\tobject\trelation\tpublications\nG:1\tbiolink:binds\tG:2\tRO:1\tPMID:1|PMID:2\n",
        "id\tcategory\tsynonym\nG:1\tbiolink:Gene|Node|biolink:NamedThing\ta|b\nG:2\tbiolink:Gene\n",
        ".tsv",
    )
    assert [(r.edge_type, r.symmetric) for r in graph.relations] == [
        (("biolink:Gene", "biolink:binds", "biolink:Gene"), True)
    ]
    assert properties(graph.edge_properties) == {"publications": [["PMID:1", "PMID:2"]], "relation": ["RO:1"]}
    assert properties(graph.node_properties)["synonyms"] == [["a", "b"], None]


def test_neo4j_admin_id_spaces_labels_and_types(tmp_path):
    drugs = write(
        tmp_path,
        "drugs.csv",
        "code:ID(Drug),:LABEL,name:string,mass:float,tags:string[],zip,seen:date,x:IGNORE\n"
        "1,Drug;Approved,pill,2,a;b,12,2020-01-31,x\n2,Drug,,,,,,\n",
    )
    diseases = write(tmp_path, "ills.csv", ":ID(Disease),name\n1,flu\n")
    edges = write(tmp_path, "TREATS.csv", ":START_ID(Drug),doses:int[],:END_ID(Disease)\n1,1;2,1\n2,,1\n")
    graph = read_graph("mine", nodes=[drugs, diseases], edges=edges)
    assert node_list(graph) == [("Disease", "1", "flu"), ("Drug", "1", "pill"), ("Drug", "2", "2")]
    assert edge_list(graph) == [("1", "TREATS", "1"), ("2", "TREATS", "1")]
    pill = {name: values[1] for name, values in properties(graph.node_properties).items()}
    assert pill.pop("seen").isoformat() == "2020-01-31"
    assert pill == {"labels": ["Drug", "Approved"], "mass": 2.0, "tags": ["a", "b"], "zip": "12"}
    assert properties(graph.edge_properties) == {"doses": [[1, 2], None]}
    assert len(read_graph("mine", edges=edges).nodes) == 3


def test_two_id_spaces_with_one_label_stay_apart(tmp_path):
    nodes = [write(tmp_path, f"{space}.csv", f":ID({space}),:LABEL\n1,Gene\n") for space in ("Human", "Mouse")]
    edges = write(tmp_path, "edges.csv", ":START_ID(Human),:END_ID(Mouse),:TYPE\n1,1,LIKE\n")
    assert edge_list(read_graph("mine", nodes=nodes, edges=edges)) == [("Human:1", "LIKE", "Mouse:1")]


def test_a_header_file_serves_the_files_after_it(tmp_path):
    files = [write(tmp_path, *file) for file in (("top.csv", ":START_ID,:END_ID,:TYPE\n"), ("rows.csv", "a,b,X\n"))]
    assert edge_list(read_graph("mine", edges=files)) == [("a", "X", "b")]


def test_apoc_prefers_an_identifier_property(load):
    graph = load(
        '"_id","_labels","id","name","_start","_end","_type","name","roles"\n'
        '"0",":Lab:Drug","D1","pill",,,,,\n"1",":Lab:Disease","X1","flu",,,,,\n,,,,"0","1","TREATS","n","[""a""]"\n'
    )
    assert node_list(graph) == [("Disease", "X1", "flu"), ("Drug", "D1", "pill")]
    assert properties(graph.edge_properties) == {"name": ["n"], "roles": [["a"]]}


def test_sif(load):
    graph = load("G9\nG1 pp G2  G3\nG2 pd G4\n", suffix=".sif")
    assert edge_list(graph) == [("G2", "pd", "G4"), ("G1", "pp", "G2"), ("G1", "pp", "G3")]
    assert len(graph.nodes) == 5
    assert edge_list(load("a b\tacts on\tc\n", suffix=".sif")) == [("a b", "acts on", "c")]


def test_graphml_directions_defaults_and_drawn_labels(load):
    graph = load(
        """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
        <key id="g" for="node" yfiles.type="nodegraphics"/><key id="t" for="edge" attr.name="interaction"/>
        <key id="w" for="edge" attr.name="weight" attr.type="double"><default>1.5</default></key>
        <graph edgedefault="undirected">
        <edge source="a" target="b"><data key="t">binds</data></edge>
        <node id="a"><data key="g"><y:ShapeNode><y:NodeLabel>Alpha</y:NodeLabel></y:ShapeNode></data></node>
        <node id="b"/><edge source="b" target="a" directed="true"><data key="t">cuts</data><data key="w">2</data></edge>
        </graph></graphml>""",
        suffix=".xml",
    )
    assert node_list(graph) == [("Node", "a", "Alpha"), ("Node", "b", "b")]
    assert [(r.type, r.symmetric) for r in graph.relations] == [("binds", True), ("cuts", False)]
    assert properties(graph.edge_properties) == {"weight": [1.5, 2.0]}


OBO = """format-version: 1.2

[Term]
id: GO:1
name: organ
namespace: cellular_component

[Term]
id: GO:2
name: binding
namespace: molecular_function
def: "It \\"sticks\\"." [PMID:1]
synonym: "sticking" EXACT []
is_a: GO:3 ! activity
relationship: RO:0000001 GO:1 {source="x"} ! organ
relationship: RO:0000001 GO:3 {gci_relation="part_of", gci_filler="X:1"}

[Term]
id: GO:3
name: activity
namespace: molecular_function

[Term]
id: GO:4
is_obsolete: true

[Typedef]
id: RO:0000001
name: occurs in
"""


def gaf_row(product, qualifier, term, evidence="IDA", date="20200131"):
    cells = ["DB", product, product.lower(), qualifier, term, "PMID:1", evidence, "", "F", "", "x|y", "protein"]
    return "\t".join([*cells, "taxon:1", date, "Lab"]) + "\n"


def test_obo(load):
    graph = load(OBO, suffix=".obo")
    assert edge_list(graph) == [("GO:2", "is_a", "GO:3"), ("GO:2", "occurs_in", "GO:1")]
    assert node_list(graph)[:2] == [("CellularComponent", "GO:1", "organ"), ("MolecularFunction", "GO:2", "binding")]
    texts = {name: values[1] for name, values in properties(graph.node_properties).items()}
    assert texts == {"definition": 'It "sticks".', "synonyms": ["sticking"]}


def test_gaf_with_its_ontology(tmp_path):
    rows = [
        gaf_row("P1", "enables", "GO:2", date="20210101"),
        gaf_row("P1", "", "GO:2"),
        gaf_row("P2", "NOT|enables", "GO:2"),
        gaf_row("P2", "NOT", "GO:3"),
        gaf_row("P3", "enables", "GO:3", "ND"),
    ]
    gaf = write(tmp_path, "annotations.txt", "!gaf-version: 2.2\n!\n" + "".join(rows))
    graph = read_graph("mine", edges=gaf, nodes=write(tmp_path, "go.obo", OBO))
    assert edge_list(graph) == [
        ("DB:P2", "NOT_enables", "GO:2"),
        ("DB:P2", "NOT_enables", "GO:3"),
        ("DB:P1", "enables", "GO:2"),
    ]
    assert node_list(graph)[2:] == [
        ("MolecularFunction", "GO:3", "activity"),
        ("Protein", "DB:P1", "p1"),
        ("Protein", "DB:P2", "p2"),
    ]
    assert properties(graph.edge_properties)["date"][2].isoformat() == "2020-01-31"
    assert read_graph("mine", edges=gaf).relations == graph.relations


def test_hpo_annotations(load):
    graph = load(
        "#version: 1\ndatabase_id,disease_name,qualifier,hpo_id,frequency,aspect\n"
        "D:1,flu,,HP:1,1/2,P\nD:1,flu,NOT,HP:2,,P\nD:1,flu,,HP:3,0/9,P\nD:1,flu,,HP:4,,I\n".replace(",", "\t"),
        suffix=".hpoa",
    )
    assert [edge[1:] for edge in edge_list(graph)] == [
        ("NOT_has_phenotype", "HP:2"),
        ("NOT_has_phenotype", "HP:3"),
        ("has_mode_of_inheritance", "HP:4"),
        ("has_phenotype", "HP:1"),
    ]
    assert node_list(graph)[0] == ("Disease", "D:1", "flu")


def test_an_ontology_takes_the_kind_that_annotations_give_its_terms(tmp_path):
    ontology = write(tmp_path, "hp.obo", "[Term]\nid: HP:1\nname: All\n[Term]\nid: HP:2\nis_a: HP:1\n")
    graph = read_graph("mine", edges=[write(tmp_path, "a.hpoa", "database_id\thpo_id\nD:1\tHP:2\n"), ontology])
    assert node_list(graph) == [("Disease", "D:1", "D:1"), ("Phenotype", "HP:1", "All"), ("Phenotype", "HP:2", "HP:2")]


def test_sssom(load):
    graph = load(
        "# curie_map:\n#   A: x\nsubject_id,subject_label,predicate_id,predicate_modifier,object_id\n"
        "A:1,one,skos:exactMatch,,B:1\nA:1,one,skos:exactMatch,Not,B:2\nA:2,,skos:exactMatch,,sssom:NoTermFound\n"
    )
    assert edge_list(graph) == [("A:1", "NOT_skos:exactMatch", "B:2"), ("A:1", "skos:exactMatch", "B:1")]
    assert all(relation.symmetric for relation in graph.relations)
    assert node_list(graph)[0] == ("Node", "A:1", "one")


def test_ctd_keeps_only_curated_edges(load):
    graph = load(
        "# Fields:\n# ChemicalName,ChemicalID,DiseaseName,DiseaseID,DirectEvidence\n#\n"
        '"1,2-pill",C1,flu,MESH:X1,marker/mechanism|therapeutic\ndrop,C2,flu,MESH:X1,\n'
    )
    assert edge_list(graph) == [("C1", "marker/mechanism", "MESH:X1"), ("C1", "therapeutic", "MESH:X1")]
    assert node_list(graph) == [("Chemical", "C1", "1,2-pill"), ("Disease", "MESH:X1", "flu")]


def test_owl_has_restrictions_and_no_bookkeeping(load):
    graph = load(
        """@prefix : <http://x/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :RO_01 a owl:ObjectProperty ; rdfs:label "part of" . :note a owl:AnnotationProperty .
        :organ a owl:Class ; rdfs:subClassOf owl:Thing ; owl:disjointWith :body .
        :old a owl:Class ; owl:deprecated true ; rdfs:subClassOf :organ .
        :gill a owl:Class ; <http://www.geneontology.org/formats/oboInOwl#inSubset> :slim ; :note :page ;
          rdfs:subClassOf :organ, [ a owl:Restriction ; owl:onProperty :RO_01 ; owl:someValuesFrom :body ],
            [ a owl:Restriction ; owl:onProperty :RO_01 ; owl:allValuesFrom :fish ] .
        [] a owl:NegativePropertyAssertion ;
          owl:sourceIndividual :body ; owl:assertionProperty :RO_01 ; owl:targetIndividual :gill .""",
        suffix=".owl",
    )
    assert [(kind, name) for kind, _, name in node_list(graph)] == [("Class", n) for n in ("body", "gill", "organ")]
    edges = [" ".join(edge).replace("http://x/", "") for edge in edge_list(graph)]
    assert edges == ["body NOT_part_of gill", "gill part_of body", "gill subClassOf organ"]


def test_a_workbook_of_several_sheets(load):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        book.add_worksheet("About").write(0, 0, "Read me")
        for name, target in (("2020", 7), ("2021", 8)):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate([["Results"], [], ["source", "target"], ["007", target]]):
                sheet.write_row(row, 1, cells)
    with pytest.raises(InputError, match="--sheet NAME"):
        load(buffer.getvalue(), suffix=".xlsx")
    assert edge_list(load(buffer.getvalue(), suffix=".xlsx", sheets="2021")) == [("007", "RELATED_TO", "8")]

"""The annotation files of the Human Phenotype Ontology: `phenotype.hpoa` and the tables of genes."""

from hetlink.loaders.readers.ctd import with_node_columns
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import Contents
from hetlink.loaders.sheet import Sheet, folded
from hetlink.loaders.text_columns import constant, matches, recode

# Frequencies that say that a phenotype is absent: 0 of n patients, 0%, and the term "Excluded".
NEVER = r"0/\d+|0(?:\.0*)?%|HP:0040285"
NODES = {
    "database_id": ("Disease", "disease_name"),
    "ncbi_gene_id": ("Gene", "gene_symbol"),
    "hpo_id": ("Phenotype", "hpo_name"),
    "disease_id": ("Disease", "disease_name"),
}
ASPECTS = {
    "P": "has_phenotype",
    "I": "has_mode_of_inheritance",
    "C": "has_clinical_course",
    "M": "has_clinical_modifier",
    "H": "has_past_medical_history",
}


def is_hpo_header(cells: list[str]) -> bool:
    names = set(map(folded, cells))
    return {"databaseid", "hpoid"} <= names or (
        {"ncbigeneid", "genesymbol"} <= names and bool({"hpoid", "diseaseid"} & names)
    )


def read_hpo_annotations(sheet: Sheet, reading: Reading) -> Contents:
    edges = with_node_columns(sheet, reading, NODES, {})
    frame, is_phenotype = edges.frame, folded(reading.roles[sheet.file]["target"]) == "hpoid"
    if is_phenotype and "frequency" in sheet.names:
        edges = edges.assign(denied=matches(sheet.column("frequency").loc[frame.index], NEVER))
    if "relation" in frame or reading.relation:
        return Contents([edges])
    if is_phenotype and "aspect" in sheet.names:
        relation = recode(sheet.column("aspect").loc[frame.index], lambda aspects: aspects.map(ASPECTS).fillna(""))
    else:
        relation = constant(ASPECTS["P"] if is_phenotype else "associated_with", len(frame))
    return Contents([edges.assign(relation=relation)])

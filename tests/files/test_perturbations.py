import pytest

from cascadelib import InputError, read_conditions, read_midas, read_perturbations
from cascadelib.files.results import write_csv

EXPECTED = [
    ("", "", "", 30, "ERK", 510),
    ("", "", "MEK", 30, "ERK", 480),
    ("", "EGF", "", 30, "ERK", 9000),
    ("", "EGF", "MEK", 30, "ERK", 700),
]
SHAPES = {
    "wide": "Ligand,Drug,Time (min),ERK|none,DMSO,30,510|control,MEK,30,480|EGF,vehicle,30,9000"
    "|egf,MEKi,30,700",
    "long": "stimulus,inhibitor,time,protein,value,rep,notes|,,30,ERK,510,1,ok|,MEK,30,ERK,480,1,"
    "|EGF,,30,erk,9000,1,|EGF,MEK,30,ERK,700,1,",
    "marks": "EGF,MEKi,t,ERK|0,0,30,510|0,1,30,480|1,0,30,9000|1,1,30,700",
    "signs": "Well,EGF,MEK inhibitor,time,ERK,ERK SD|A1,-,-,30 min,510,1|A2,-,+,30 min,480,2"
    "|A3,+,-,30 min,9000,3|A4,+,+,30 min,700,4",
    "doses": "EGF (ng/ml),MEKi,time,ERK|0,0,30,510|0,10,30,480|50,0,30,9000|50,10,30,700",
    "names and doses": "drug,EGF,time,ERK|,0,30,510|MEK,0,30,480|,50,30,9000|MEK,50,30,700",
    "plate export": "drug,EGF,time,analyte,MFI,beads,background|,0,30,ERK,510,51,21"
    "|MEK,0,30,ERK,480,62,22|,1,30,ERK,9000,73,23|MEK,1,30,ERK,700,84,24",
    "one column": "Condition,time,ERK|untreated,30,510|MEKi,30,480|EGF,30,9000|EGF + MEKi,30,700",
    "dose of zero": "ligand,dose,drug,time,ERK|EGF,0,,30,510|EGF,0,MEK,30,480|EGF,5,,30,9000"
    "|EGF,5,MEK,30,700",
    "R": "stimulus,inhibitor,time,ERK|NA,NA,30,510|NA,MEK,30,480|EGF,NA,30,9000|EGF,MEK,30,700",
    "midas": "TR:EGF,TR:MEKi,DA:ERK,DV:ERK|0,0,30,510|0,1,30,480|1,0,30,9000|1,1,30,700",
}


@pytest.fixture
def read(file):
    return lambda lines: read_perturbations(file(lines.replace("|", "\n")))


def rows(table):
    return list(table.itertuples(index=False, name=None))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_tidy_table(read, shape):
    assert rows(read(SHAPES[shape])) == EXPECTED


def test_notes_say_how_the_file_was_read(read):
    notes = " ".join(read(SHAPES["wide"]).attrs["notes"] + read(SHAPES["long"]).attrs["notes"])
    for words in (
        "no treatment: DMSO, control, none, vehicle.",
        "Stimuli: EGF.",
        "Inhibitors: MEK.",
        "ignored: notes.",
    ):
        assert words in notes


def test_a_written_tidy_table_reads_back(cases, tmp_path):
    for path in cases.glob("*.csv"):
        write_csv(read_midas(path), tmp_path / "tidy.csv")
        assert rows(read_perturbations(tmp_path / "tidy.csv")) == rows(read_midas(path))


@pytest.mark.parametrize(
    ("cell", "stimuli"),
    [("Ca2+", "Ca2⁺"), ("Ca2+ + EGF", "Ca2⁺+EGF"), ("b; a", "a+b"), ("NA", "NA"), ("=1", "=1")],
)
def test_names_in_cells(read, cell, stimuli):
    assert read(f"stimulus,x|none,5|{cell},6")["stimuli"].tolist() == ["", stimuli]


def test_each_dose_goes_to_its_own_treatment(read):
    data = read("drug conc,ligand,drug,ligand dose,x|,EGF,,1,5|1 µM,EGF,PD,10,6|10 nM,,PD,,7")
    assert rows(data[["stimuli", "inhibitors"]]) == [
        ("EGF@1", ""),
        ("EGF@10", "PD@1000"),
        ("", "PD@10"),
    ]


def test_mixed_time_units_cell_lines_and_replicate_columns(read):
    data = read("cell type,ligand,time,signal,rep1,rep2|A,EGF,30 min,x,5,6|B,EGF,2 h,x,7,")
    assert rows(data[["cell_line", "time", "value"]]) == [("A", 30, 5), ("A", 30, 6), ("B", 120, 7)]


def test_a_constant_signal_stays_a_readout(read):
    data = read("ligand,Time after ligand,ERK,actin|none,0,5,1|EGF,10,6,1")
    assert rows(data[["stimuli", "time", "readout"]])[2:] == [
        ("EGF", 10, "ERK"),
        ("EGF", 10, "actin"),
    ]


def test_with_no_time_all_rows_share_one(read):
    data = read("ligand,x|none,5|EGF,6")
    assert data["time"].tolist() == [1, 1]
    assert any("No column gives a time" in note for note in data.attrs["notes"])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("x,y|5,6|7,8", "no column names a treatment"),
        ("ligand,time|EGF,5", "no column holds measurements"),
        ("ligand,time,x|EGF,5,6|EGF,,7", "row 3, column time"),
        ("ligand,x|EGF,5|#REF!,6", "row 3, column ligand"),
        ("ligand,drug,dose,x|EGF,PD,1,5|EGF,PD,2,6", "whose dose"),
        ("ligand,dose,x|EGF,1,5|EGF,2,6|EGF,,7", "row 4: EGF has several doses"),
        ("ligand,0 min,30 min|EGF,5,6|none,7,8", "Put times in one column"),
        ("ligand,protein,value|EGF,x,5|EGF,,6", "row 3, column protein"),
        (
            "ligand,oxygen,x" + "|EGF,low,5|EGF,high,6" * 3,
            "oxygen holds low, high.*--treatments oxygen",
        ),
    ],
)
def test_refusals(read, lines, message):
    with pytest.raises(InputError, match=message):
        read(lines)


def test_outside_drug_screens(shared_data):
    doses = read_perturbations(shared_data / "melanoma_rppa" / "C32.csv")
    assert doses[["inhibitors", "readout"]].nunique().tolist() == [5 * 7, 16]
    pairs = read_perturbations(shared_data / "melanoma_combinations" / "korkut.csv")
    assert pairs[["stimuli", "readout"]].nunique().tolist() == [89, 87]


@pytest.fixture
def ask(file):
    data = read_midas(
        file(
            "TR:A:CellLine,TR:B:CellLine,TR:EGF,TR:Wnti:Stimuli,TR:MEKi,DA:ERK,DV:ERK\n"
            "1,,1,1,5,30,1\n,1,100,,,30,2\n"
        )
    )
    return lambda lines: read_conditions(file(lines.replace("|", "\n"), "ask.csv"), data)


@pytest.mark.parametrize(
    "lines",
    [
        "stimuli,inhibitors|wnti + EGF@100 ,meki|Wnti,|Wnti,none",
        "treatment|EGF@100+Wnti+MEK|Wnti",
        "EGF,Wnti,MEKi,ERK|100,1,1,|0,1,0,",
        "TR:egf,TR:Wnti,TR:MEKi|100,1,5|,1,",
        "TR:EGF,TR:Wnti,TR:MEKi,DA:ERK,DV:ERK|100,1,1,,|,1,,,",
    ],
)
def test_conditions_are_spelt_as_in_the_data(ask, lines):
    expected = {"stimuli": ["EGF@100+Wnti", "Wnti"], "inhibitors": ["MEK", ""]}
    assert ask(lines).to_dict("list") == expected


def test_conditions_keep_their_times_and_cell_lines(ask):
    table = ask("TR:b:CellLine,TR:EGF,DA:x,DA:y|1,1,10,30|,100,30,30")
    assert list(table) == ["stimuli", "inhibitors", "time", "cell_line"]
    assert rows(table) == [
        ("EGF@1", "", 10, "B"),
        ("EGF@1", "", 30, "B"),
        ("EGF@100", "", 30, "A"),
        ("EGF@100", "", 30, "B"),
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("stimuli,inhibitors|Wnti,|TNF,MEK", r"ask.csv, row 3: TNF .*EGF@1, EGF@100, Wnti.*MEK"),
        ("stimuli,inhibitors|EGF,MEK", "row 2: EGF is not"),
        ("stimuli,inhibitors|MEK,Wnti", "row 2: MEK is not"),
        ("TR:EGF,TR:MEKi|1,50", "MEK at dose 50"),
        ("cell line,stimuli|C,Wnti", "row 2: the cell line C .* A, B"),
    ],
)
def test_unknown_conditions_are_refused(ask, lines, message):
    with pytest.raises(InputError, match=message):
        ask(lines)

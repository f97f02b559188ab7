"""`course exam`. Its files are read back as a marker or a platform would, and the questions solved afresh."""

import base64
import csv
import re
import shutil
import sys
import zipfile
from collections import Counter
from xml.etree import ElementTree

import pytest
from problems.samples import double_asked, half_asked, write_course
from pypdf import PdfReader

from course_lib._files import read_tree
from course_tools import cli
from course_tools.bank.chapters import read_chapters
from course_tools.bank.practice import public_variants
from course_tools.exams import printing
from course_tools.exams.plan import Entry, plan
from course_tools.exams.writing import chapters_of
from course_tools.project import SHIPPED

PNG = b"\x89PNG"


def run(root, *arguments):
    """The message of a refusal, or else nothing."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.chdir(root)
        patch.setattr(sys, "argv", ["course", "exam", *arguments])
        cli.main()
    return stop.value.code or ""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = write_course(tmp_path_factory.mktemp("mon cours d'été"))
    assert not run(root, "--versions", "3", "--title", "Mid/term <1> & #2")
    return root / "dist" / "exam"


@pytest.fixture
def root(tmp_path):
    return write_course(tmp_path)


@pytest.fixture(scope="module")
def entries():
    return [Entry(chapter, problem) for chapter in read_chapters(SHIPPED) for problem in chapter.problems]


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())


def test_each_key_answers_its_own_paper_which_gives_nothing_away(folder):
    rows = list(csv.DictReader((folder / "answers.csv").read_text(encoding="utf-8-sig").splitlines()))
    papers = set()
    for version in "123":
        paper, key = text_of(folder / f"papers/version-0{version}.pdf"), text_of(folder / f"keys/key-0{version}.pdf")
        half, double, *_ = (row for row in rows if row["version"] == version)
        assert float(half["answer"]) == half_asked(paper) == half_asked(key)
        assert f"Answer: −{-half_asked(paper):,.1f} kg" in key and "Halve it." in key and "Says why." in key
        assert re.search(rf"{double['answer']} ?{double_asked(paper)}", paper)
        assert "Mid/term <1> & #2" in paper and "<script>alert(1)</script> #panic() ]]> costs $5 @ref" in paper
        assert "for 7 points" in paper and not re.search("Halve|Double|because|thrice|Mind|A half", paper)
        papers.add(half["answer"])
    assert len(papers) == 3


def test_moodle_marks_the_right_answers_and_has_the_figures(folder):
    questions = ElementTree.parse(folder / "moodle.xml").getroot().findall("question")
    assert Counter(q.get("type") for q in questions) == {"category": 4, "numerical": 6, "multichoice": 3, "essay": 3}
    assert questions[0].findtext("category/text") == "$course$/top/Mid//term <1> & #2/Question 01"
    for question in questions:
        text = question.findtext("questiontext/text", "")
        if "half of" in text:
            for typed, fraction, said in [(half_asked(text), "100", "Right"), (-half_asked(text), "0", "the sign")]:
                answers = question.findall("answer")
                (hit,) = [
                    a for a in answers if abs(float(a.findtext("text")) - typed) <= float(a.findtext("tolerance"))
                ]
                assert hit.get("fraction") == fraction and said in hit.findtext("feedback/text")
            (file,) = question.findall("questiontext/file")
            assert f'src="@@PLUGINFILE@@/{file.get("name")}"' in text and r"\(x_1\)" in text
            assert base64.b64decode(file.text).startswith(PNG)
        elif question.get("type") == "multichoice":
            assert [a.findtext("text") for a in question.findall("answer[@fraction='100']")] == [double_asked(text)]
            assert "&lt;script&gt;" in text
        elif question.get("type") == "essay":
            assert "Says why." in question.findtext("graderinfo/text") and question.findtext("defaultgrade") == "2"


def test_qti_marks_the_right_answers_and_its_manifest_lists_every_file(folder):
    with zipfile.ZipFile(folder / "qti.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest, exam = ElementTree.fromstring(files.pop("imsmanifest.xml")), ElementTree.fromstring(files["exam.xml"])
    assert {file.get("href") for file in manifest.findall(".//{*}file")} == set(files)
    groups = exam.findall("{*}assessment/{*}section/{*}section")
    assert [group.findtext(".//{*}points_per_item") for group in groups] == ["2", "1", "2", "2"]
    items = exam.findall(".//{*}item")
    assert len({item.get("ident") for item in items}) == 12
    for item in items:
        text = item.findtext("{*}presentation/{*}material/{*}mattext")
        scoring = item.findall(".//{*}respcondition/{*}setvar/..")
        links = {link.get("linkrefid") for link in item.findall(".//{*}displayfeedback")}
        assert links == {feedback.get("ident") for feedback in item.findall("{*}itemfeedback")}
        if "half of" in text:
            # Canvas would give full marks for a second range, whatever score that sets.
            assert len(item.findall(".//{*}vargte")) == len(scoring) == 1
            ends = [float(scoring[0].findtext(f".//{{*}}{end}")) for end in ("vargte", "varlte")]
            assert ends == pytest.approx([half_asked(text) - 0.1, half_asked(text) + 0.1])
            assert files[re.search(r'src="(.*?)"', text)[1]].startswith(PNG)
        elif "twice" in text:
            (right,) = [condition.findtext(".//{*}varequal") for condition in scoring]
            assert (
                item.findtext(f".//{{*}}response_label[@ident='{right}']//{{*}}mattext")
                == f"<p>{double_asked(text)}</p>"
            )


def test_the_same_command_gives_the_same_files_and_another_keeps_the_earlier_exam(root):
    assert not run(root, "--versions=2")
    first = read_tree(root / "dist/exam")
    assert not run(root, "--versions=2") and not (root / "dist/earlier-exams").exists()
    assert not run(root, "--versions=1")
    second = read_tree(root / "dist/exam")
    assert read_tree(root / "dist/earlier-exams/1") == first
    assert "keys/key-02.pdf" not in second and second["keys/key-01.pdf"] == first["keys/key-01.pdf"]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--chapters", "7"], "No file in problems/ is for chapter `7`"),
        (["--chapters", "3-1"], "--chapters 1-12,22"),
        (["--questions", "5"], "from 1 to 4"),
        (["--include", "1/hlaf"], "did you mean `1/half`?"),
        (["--include", "half", "--exclude", "01/half"], "both included and excluded"),
        (["--exclude", "half,double,why,unseen"], "No problem is left"),
        (["--title", " "], "--title"),
    ],
)
def test_a_mistake_gets_its_remedy_and_writes_nothing(root, arguments, remedy):
    assert remedy in run(root, *arguments)
    assert not (root / "dist").exists()


def test_a_copy_from_the_first_release_is_told_to_set_a_seed_and_gets_the_shipped_problems(root, capsys):
    shutil.rmtree(root / "problems")
    (root / "course.toml").unlink()
    (root / "_toc.yml").write_text("root: book/index\nchapters:\n  - file: book/wine/01-baseline\n", encoding="utf-8")
    (root / "course.toml").write_text(re.search(r"`(seed = \d+)`", run(root))[1], encoding="utf-8")
    assert not run(root, "--versions=1")
    assert set(re.findall(r"\. (\d+)/", capsys.readouterr().out)) == {"1"}
    # Nor is it asked about chapters that it lacks once it has taken all the problems.
    shutil.copytree(SHIPPED / "problems", root / "problems")
    assert [each.name for each in chapters_of(root, None, print)] == ["01-baseline"]


def test_the_seed_and_the_title_each_change_the_exam(entries):
    def drawn(title, seed):
        return [question.variants for question in plan(title, seed, entries[:6], [], 6, 1).questions]

    assert drawn("Exam", 1) == drawn("Exam", 1)
    assert drawn("Resit", 1) != drawn("Exam", 1) != drawn("Exam", 2)


def test_an_exam_is_spread_over_the_book_and_neighbours_differ(entries):
    exam = plan("Exam", 7, entries, [], 12, 4)
    assert len({question.entry.chapter for question in exam.questions}) == min(12, len({e.chapter for e in entries}))
    assert {question.variants[0].kind for question in exam.questions} == {"number", "choice", "written"}
    assert sum(question.variants[0].is_reading for question in exam.questions) >= 4
    for question in exam.questions:
        assert not set(question.variants) & set(public_variants(question.entry.chapter, question.entry.problem))
        keys = [variant.key for variant in question.variants if variant.key]
        assert all(a != b for a, b in zip(keys, keys[1:], strict=False))


def test_every_problem_of_the_bank_can_be_printed(entries, tmp_path):
    _, key = printing.pdfs(plan("All", 1, entries, entries, len(entries), 1), 0, "us-letter")
    (tmp_path / "key.pdf").write_bytes(key)
    assert len(PdfReader(tmp_path / "key.pdf").outline[1]) == len(entries)

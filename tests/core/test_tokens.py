import json
import subprocess
import sys

import pytest

from benchmarks.token_texts import KINDS, sample
from benchmarks.tokens import BUDGET, full_context, real_tokens
from erstwhile import InvalidInput, Memory
from erstwhile.stores import InMemoryStore
from training import corpus

ENGLISH = (
    "We finally moved into the new flat last weekend, and I spent most of Sunday putting up shelves. My sister thinks "
    "that the kitchen is too small, but I like it. Could you suggest something easy to cook for six people?"
)
LANGUAGES = {
    "Polish": "W zeszły weekend przeprowadziliśmy się do nowego mieszkania, a w niedzielę skręcałem półki.",
    "Polish without accents": "W zeszly weekend przeprowadzilismy sie do nowego mieszkania, a potem skrecalem polki.",
    "Greek": "Το περασμένο Σαββατοκύριακο μετακομίσαμε στο καινούργιο διαμέρισμα και έβαλα τα ράφια.",
    "Finnish": "Muutimme viime viikonloppuna uuteen asuntoon, ja kokosin hyllyjä koko sunnuntain.",
    "Swahili": "Wikendi iliyopita tulihamia kwenye nyumba mpya, na nilitumia Jumapili nzima kuweka rafu.",
    "Vietnamese": "Cuối tuần trước chúng tôi đã chuyển đến căn hộ mới và tôi lắp kệ suốt ngày Chủ nhật.",
    "Ukrainian": "Минулих вихідних ми переїхали до нової квартири, і я всю неділю вішав полиці.",
    "Hebrew": "בסוף השבוע שעבר עברנו לדירה החדשה, וביום ראשון הרכבתי מדפים.",
    "Hindi": "पिछले सप्ताहांत हम नए घर में आ गए और मैंने पूरा रविवार अलमारियाँ लगाने में बिताया।",
    "Georgian": "გასულ შაბათ-კვირას ახალ ბინაში გადავედით და მთელი დღე თაროებს ვაწყობდი.",
    "Chinese": "上個週末我們終於搬進了新公寓，我整個星期天都在組裝櫥櫃。",
    "Korean": "지난 주말에 드디어 새 아파트로 이사했고 일요일 내내 선반을 달았어요.",
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_budget_holds_by_real_tokenizers_on_what_is_no_prose(kind):
    assert BUDGET / 3 < max(real_tokens(full_context([sample(kind, 200, seed) for seed in range(60)]))) <= BUDGET


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("between", [[], [ENGLISH]], ids=["alone", "among English"])
def test_the_budget_holds_by_real_tokenizers_in_other_languages(language, between):
    texts = [" ".join([LANGUAGES[language]] * 4), *between] * 30
    assert BUDGET / 3 < max(real_tokens(full_context(texts))) <= BUDGET


def test_at_most_a_quarter_of_the_budget_is_wasted_on_english():
    assert all(0.75 * BUDGET <= tokens <= BUDGET for tokens in real_tokens(full_context([ENGLISH] * 60)))


@pytest.mark.parametrize("language", ["es", "pt", "fr", "de"])
def test_at_most_a_third_of_the_budget_is_wasted_on_chat_in_a_large_european_language(language):
    lives = [life for life in corpus.lives("third-abroad/simple-*.txt") if life.language == language]
    texts = [" ".join(turn.text for turn in life.turns[:5]) for life in lives]
    assert BUDGET * 2 / 3 < max(real_tokens(full_context(texts * 5))) <= BUDGET


@pytest.fixture
def tokenizer(tmp_path):
    """A token for each word, with settings that a count must ignore."""
    settings = {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {"type": "BertProcessing", "sep": ["?", 0], "cls": ["?", 0]},
        "model": {
            "type": "WordPiece",
            "vocab": {"?": 0},
            "unk_token": "?",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps(settings))
    return path


def test_a_tokenizer_file_counts_in_place_of_the_estimate(tokenizer, monkeypatch):
    def count(**options):
        return Memory(InMemoryStore(), embedder=None, **options)._runtime.count_tokens("1,2 3,4 5,6 7,8 9 \ud800")

    assert count(token_counter=tokenizer) == count(token_counter=str(tokenizer.parent)) == 6 < count()
    monkeypatch.setenv("ERSTWHILE_TOKENIZER", str(tokenizer))
    assert count() == 6
    tokenizer.write_text("[]")
    with pytest.raises(InvalidInput, match=r"tokenizer\.json"):
        count()


def test_commands_take_a_tokenizer_file(tokenizer, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "erstwhile", *arguments, "--store", tmp_path / "m.db", "--embedder", "none"]
        return json.loads(subprocess.run([*command, "--json"], capture_output=True, check=True).stdout)

    run("add", "1,2,3,4,5,6,7,8,9")
    assert len(run("history", "--max-tokens", "8", "--tokenizer", tokenizer)) == 1
    assert run("history", "--max-tokens", "8") == []

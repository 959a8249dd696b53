"""The words with which people ask about themselves and others, in English and the extractor's six other languages.

Each list has English before the bar and the others after it, without accents. A `_` joins the words of a phrase.
"""

import re
import unicodedata
from collections.abc import Mapping
from typing import Final

from erstwhile._text.words import STOP_WORDS, UNSPACED_LETTERS

_UNSPACED: Final = re.compile(f"[{UNSPACED_LETTERS}]")
_ACCENT: Final = re.compile("[\u0300-\u036f]")
_NOT_A_WORD: Final = re.compile(r"['’]s\b|[\W_]+")
_FUNCTION_WORDS_ABROAD: Final = """
    que cual cuales como donde cuando quien cuantos cuantas cuanto es son soy estoy esta el la los las un una de del en
    mi mis me se yo tengo tiene y a al para por con le lo su tu te algun alguna ahora
    qual quais onde quando quem quantos quantas quanto sou estou o os as um uma do da no na em meu minha meus minhas eu
    tenho tem e com voce agora algum alguma
    quel quelle quels quelles quoi comment ou quand qui combien est sont suis ce qu les une du des dans mon ma mes je j
    ai moi il elle et pour avec au aux vous maintenant
    was wie wo wann wer wen welche welcher welches welchen ist sind bin der die das den dem ein eine einen von
    in im mein
    meine meinen meiner meinem ich mir mich habe hat und fur mit gegen bei als du jetzt noch eigentlich viele
"""
FUNCTION_WORDS_ABROAD: Final = frozenset(_FUNCTION_WORDS_ABROAD.split())
_ENGLISH: Final = STOP_WORDS | {"wat", "wats", "whats", "wheres", "whos"}


def plain(text: str) -> str:
    """In lower case, without accents, punctuation or possessive endings."""
    unaccented = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _NOT_A_WORD.sub(" ", unicodedata.normalize("NFC", unaccented)).strip()


def is_english(text: str) -> bool:
    """Lists are kept apart by it, since "son" and "chat" are other words in French."""
    said = plain(text).split()
    abroad = sum(word in FUNCTION_WORDS_ABROAD for word in said) + 2 * ("¿" in text)
    return not _UNSPACED.search(text) and abroad <= sum(word in _ENGLISH for word in said)


class Lexicon:
    def __init__(self, lists: Mapping[str, str]) -> None:
        self._sides = [self._side(lists, side) for side in (0, 2)]

    @staticmethod
    def _side(lists: Mapping[str, str], side: int) -> tuple[re.Pattern[str], dict[str, str]]:
        meanings = {plain(word): name for name, some in lists.items() for word in some.partition("|")[side].split()}
        longest_first = sorted(meanings, key=len, reverse=True)
        return re.compile("|".join(w if _UNSPACED.search(w) else rf"\b{w}\b" for w in longest_first)), meanings

    def take(self, said: str, *, english: bool = True) -> tuple[list[str], str]:
        """What a `plain` text names, in order, and the rest of it."""
        pattern, meanings = self._sides[not english]
        return list(dict.fromkeys(meanings[word] for word in pattern.findall(said))), pattern.sub(" ", said)


ROLES: Final = Lexicon(
    {
        "sister": "sister sisters sis | hermana hermanas irma irmas soeur sœur schwester 姐姐 妹妹 姉 妹",
        "brother": "brother brothers bro | hermano irmao frere bruder 哥哥 弟弟 兄 弟",
        "sibling": "sibling siblings | hermanos irmaos geschwister 兄弟",
        "mother": "mother mum mom mam mama mummy mommy | madre mama mae mere maman mutter 妈妈 母亲 母",
        "father": "father dad papa daddy | padre papa pai pere vater 爸爸 父亲 父",
        "parent": "parent parents folks | padres parents eltern 父母 両親",
        "wife": "wife missus | esposa mujer mulher femme epouse frau ehefrau 妻子 老婆 太太 妻",
        "husband": "husband hubby | esposo marido mari mann ehemann 丈夫 老公 夫",
        "girlfriend": "girlfriend gf | novia namorada copine freundin 女朋友",
        "boyfriend": "boyfriend bf | novio namorado copain 男朋友 彼氏",
        "partner": "partner spouse fiance fiancee other_half | pareja compagne compagnon partner partnerin",
        "son": "son sons | hijo filho fils sohn 儿子 息子",
        "daughter": "daughter daughters | hija hijas filha filhas fille filles tochter 女儿 娘",
        "child": "child children kid kids baby twins toddler | hijos filhos enfant enfants kind kinder 孩子 子供",
        "grandchild": "grandchild grandchildren grandkids grandson granddaughter | nieto nieta neto neta enkel 孙子 孫",
        "grandmother": "grandmother grandma granny gran nan nana | abuela grand_mere oma 奶奶 祖母",
        "grandfather": "grandfather grandpa grandad granddad | abuelo grand_pere opa 爷爷 祖父",
        "aunt": "aunt auntie | tia tante",
        "uncle": "uncle | tio oncle onkel",
        "cousin": "cousin cousins | primo prima cousin cousine",
        "niece": "niece | sobrina sobrinha niece nichte",
        "nephew": "nephew | sobrino sobrinho neveu neffe",
        "family": "family relatives | familia famille familie 家人 家族",
        "in_law": "mother_in_law father_in_law sister_in_law brother_in_law in_laws | suegra suegro sogra sogro",
        "friend": "friend friends best_friend mate best_mate buddy | amigo amiga ami amie freund 朋友 友達",
        "boss": "boss manager supervisor | jefe jefa chefe patron chef chefin 老板 上司",
        "colleague": "colleague colleagues coworker coworkers co_worker | colega collegue kollege kollegin 同事 同僚",
        "roommate": "roommate roommates flatmate housemate | coloc colocataire mitbewohner mitbewohnerin 室友",
        "neighbor": "neighbor neighbour neighbors neighbours | vecino vecina vizinho voisin voisine nachbar 邻居",
        "dog": "dog dogs puppy pup | perro perra cachorro cachorra cao chien chienne hund 狗 犬",
        "cat": "cat cats kitten | gato gata chat chatte katze kater 猫",
        "pet": "pet pets animals | mascota mascotas animal animaux haustier haustiere 宠物 ペット",
    }
)
HELPERS: Final = ("doctor", "dentist", "therapist", "landlord", "teacher", "coach", "lawyer", "accountant", "vet")
"""These are somebody else only after "my": "I'm a dentist" tells of the speaker."""
KINDS_OF: Final = {
    "family": ("sibling", "parent", "partner", "child", "grandchild", "grandmother", "grandfather"),
    "sibling": ("sister", "brother"),
    "parent": ("mother", "father"),
    "partner": ("wife", "husband", "girlfriend", "boyfriend"),
    "child": ("son", "daughter"),
    "pet": ("dog", "cat"),
}

_JOB: Final = ("works_as", "works_at", "works_in", "also_works_as", "also_works_at")
ATTRIBUTES: Final[dict[str, tuple[tuple[str, ...], str]]] = {
    "name": (
        ("name",),
        "name names named called call_me surname nickname | llamo llama llaman nombre nome chamo chama appelle "
        "appellent nom prenom heisse heisst heissen name 名字 叫 名前",
    ),
    "job": (
        _JOB,
        "job jobs work works working worked profession occupation career for_a_living living_as employer employs "
        "employed workplace line_of_work job_title earn_a_living make_a_living earn_my_living | trabajo trabaja dedico "
        "dedica profesion trabalho trabalha profissao metier travail travaille profession fais_dans_la_vie beruf "
        "beruflich arbeite arbeitet 工作 职业 仕事 職業 働いて",
    ),
    "home": (
        ("lives_in",),
        "live lives living lived based reside located move moved home city town | vivo vive ciudad moro mora cidade "
        "habite vis vit ville wohne wohnt lebe lebt stadt 住在 住 住んで",
    ),
    "household": (("lives_with", "has_roommate"), "live_with lives_with living_with | con_quien_vivo com_quem_moro"),
    "projects": (("works_on",), "work_on works_on working_on projects"),
    "colleagues": (("has_colleague",), "work_with works_with working_with"),
    "origin": (
        ("comes_from", "grew_up_in", "born_in"),
        "hometown home_town grow_up grew_up raised originally birthplace nationality | de_donde de_onde d_ou viens "
        "woher komme 哪里人 老家 出身",
    ),
    "age": (("age",), "how_old age | edad cuantos_anos idade quantos_anos age wie_alt 几岁 多大 年龄 何歳 年齢"),
    "birthday": (
        ("birthday",),
        "birthday bday date_of_birth | cumpleanos aniversario anniversaire geburtstag 生日 誕生日",
    ),
    "allergy": (
        ("allergic_to",),
        "allergy allergies allergic intolerant intolerances | alergia alergias alergico alergica allergie allergies "
        "allergique allergien allergisch 过敏 アレルギー",
    ),
    "diet": (("diet", "does_not_eat", "allergic_to"), "diet dietary restrictions requirements eat | dieta regime"),
    "health": (("has_condition",), "health medical condition conditions illness illnesses diagnosed | enfermedad"),
    "medicine": (
        ("takes",),
        "medication medications medicine medicines meds pills tablets | medicamento medicamentos medicina medicinas "
        "pastillas remedio remedios medicament medicaments medikament medikamente tabletten 药 薬",
    ),
    "studies": (
        ("studies", "studies_at"),
        "study studying studies studied major degree university uni college school | estudio estudia estudo estuda "
        "etudie etudes studiere studiert 专业 専攻",
    ),
    "languages": (
        ("speaks",),
        "speak speaks languages | hablo idiomas falo linguas parle langues spreche sprachen 语言",
    ),
    "hobbies": (
        ("plays", "does", "likes"),
        "hobby hobbies for_fun free_time spare_time interests pastime pastimes | aficiones pasatiempo hobby hobbys "
        "hobbies loisirs tiempo_libre tempo_livre freizeit 爱好 趣味",
    ),
    "likes": (
        ("likes", "favorite", "listens_to"),
        "like likes love loves enjoy enjoys prefer favorite favourite favorites favourites fav fave | gusta gustan "
        "favorito favorita preferido preferida gosto gosta aime prefere preferee mag 喜欢 好き",
    ),
    "dislikes": (
        ("dislikes",),
        "dislike dislikes hate hates not_like t_like t_i_like not_stand t_stand t_i_stand | odio "
        "odeio deteste hasse 讨厌 嫌い",
    ),
    "fears": (("fears",), "afraid scared fear fears phobia frightened | miedo medo peur angst 害怕"),
    "marriage": (("marital_status",), "married marital single | casado casada marie mariee verheiratet 结婚 結婚"),
}
"""The relations that answer a question about each, and the words that ask for it."""
CUES: Final = Lexicon({name: words for name, (_, words) in ATTRIBUTES.items()})

FRAMES: Final = Lexicon(
    {
        "everything": "know_about remember_about recall_about tell_me_about told_you_about learned_about learnt_about "
        "have_on got_on describe summarize summarise sum_up everything_about | sabes_de sabes_sobre recuerdas_de "
        "sabe_sobre sabe_de sais_de sais_tu_de sais_tu_sur sais_sur weisst_du_uber 关于 了解 について",
        "identity": "who_am_i who_i_am remember_me know_me who_this_is who_you_re_talking who_you_are_talking "
        "who_you_re_speaking who_you_are_speaking who_are_you_talking | quien_soy quem_sou quem_eu_sou qui_suis_je "
        "qui_je_suis wer_bin_ich wer_ich_bin 我是谁 私は誰",
        "assistant": "you_tell you_told you_say you_said you_recommend you_recommended you_suggest you_suggested "
        "you_mention you_mentioned you_advise you_give you_gave your_advice your_recommendation your_suggestion | "
        "recomendaste dijiste recomendou voce_disse as_recommande as_conseille empfohlen 你推荐 你说",
        "past": "before previously previous used_to use_to former formerly old_job | antes avant fruher vorher 以前",
    }
)
FILLER: Final = Lexicon(
    {
        "filler": "remember recall remind know tell told say said says mention mentioned please pls "
        "hey hi hello ok okay "
        "oh um hmm well btw quick question now currently current these_days nowadays moment right "
        "still exactly actually "
        "anyway sorry thanks anything something kind kinds type sort one ones thing things got get go goes many much "
        "talking speaking "
        "kindly wat wats wut whats wheres whos whens u ur don didn doesn isn ve ll re ever even really "
        "list way happen full first | "
        f"{_FUNCTION_WORDS_ABROAD} recuerdas acuerdas sabes lembra sabe fais comme souviens "
        "rappelles sais weisst erinnerst "
        "我的 我 你 的 什么 哪里 哪儿 在 是 吗 呢 了 有 做 对 谁 现在 记得 还 私の 私 僕 は の が を "
        "に で 何 どこ 誰 です ですか ます ますか いますか か 今"
    }
)
THIRD_PERSON: Final = Lexicon({"they": "he she his her him they their them | ella ele ela dele dela er 他 她 彼 彼女"})
SELF: Final = Lexicon(
    {
        "self": "i im ive me my mine myself we our us | yo mi mis me soy tengo eu meu minha meus "
        "minhas mim je j mon ma "
        "mes moi ich mein meine meinen meiner mir mich 我 私 僕"
    }
)


def roles_in(said: str, *, english: bool = True) -> tuple[list[str], str]:
    """The people and pets that a `plain` text names by what they are to someone, and the rest of it."""
    roles, rest = ROLES.take(said, english=english)
    helper = rf"\b(?:my|our|user) (?:new )?({'|'.join(HELPERS)})\b"
    return [*roles, *re.findall(helper, rest)], re.sub(helper, " my ", rest)


def with_kinds(role: str) -> set[str]:
    return {role}.union(*map(with_kinds, KINDS_OF.get(role, ())))

import random
from datetime import UTC, datetime, timedelta

import pytest

from erstwhile import Memory
from erstwhile._text.dates import find_dates, find_duration
from erstwhile._text.dates.foreign.east_asian import CHINESE, JAPANESE
from erstwhile._text.dates.foreign.european import FRENCH, GERMAN, PORTUGUESE, SPANISH
from erstwhile.stores import InMemoryStore
from tests.text.test_dates import WEDNESDAY, assert_sound

# Said on Wednesday 13 March 2024. The sentence with its date in brackets, then the first day and the last.
RESOLVED = """
[Ayer] fui al dentista | 2024-03-12 2024-03-12
Nos vemos [mañana] por la mañana | 2024-03-14 2024-03-14
Llego [pasado mañana] | 2024-03-15 2024-03-15
Me mudé [el viernes pasado] | 2024-03-08 2024-03-08
Lo compré [el lunes] | 2024-03-11 2024-03-11
Tengo cita [el lunes] | 2024-03-18 2024-03-18
Dejé de fumar [hace tres semanas] | 2024-02-21 2024-02-25
Empecé [hace dos años y medio] | 2021-09-13 2021-12-31
Vivo en Lugo [desde octubre] | 2023-10-01 2024-03-13
Trabajo aquí [desde hace dos años y tres meses] | 2021-12-13 2024-03-13
[Llevo tres años] en Bilbao | 2021-03-13 2024-03-13
Me caso el [mes que viene] | 2024-04-01 2024-04-30
Me voy [dentro de quince días] | 2024-03-28 2024-03-28
Estuve en Roma en [mayo] | 2023-05-01 2023-05-31
La boda es [el sábado 6 de abril] | 2024-04-06 2024-04-06
Firmé el contrato, me cambio [el 1 de abril] | 2024-04-01 2024-04-01
Firmé el contrato, me lo dieron [el 1 de febrero] | 2024-02-01 2024-02-01
Ich habe noch Muskelkater vom [Montag] | 2024-03-11 2024-03-11
Ich bin weg, und zwar [vom 23. bis zum 28.] | 2024-03-23 2024-03-28
Wir sind dort [vom 29. bis zum 2.] | 2024-03-29 2024-04-02
Firmé el [5/3/2023] | 2023-03-05 2023-03-05
[Ontem] fui ao médico | 2024-03-12 2024-03-12
A prova é [depois de amanhã] | 2024-03-15 2024-03-15
Cheguei na [sexta-feira passada] | 2024-03-08 2024-03-08
Vou viajar na [quinta] | 2024-03-14 2024-03-14
Comprei o carro [três semanas atrás] | 2024-02-21 2024-02-25
Moro em Recife [há dois anos] | 2022-03-13 2022-12-31
Estou sem beber [desde janeiro] | 2024-01-01 2024-03-13
Começo no [mês que vem] | 2024-04-01 2024-04-30
Volto [daqui a vinte e um dias] | 2024-04-03 2024-04-03
Nasceu no [dia 3 de maio de 2020] | 2020-05-03 2020-05-03
[Hier], j'ai vu ma sœur | 2024-03-12 2024-03-12
Je pars [après-demain] | 2024-03-15 2024-03-15
J'ai déménagé [vendredi dernier] | 2024-03-08 2024-03-08
Je suis rentré [lundi] | 2024-03-11 2024-03-11
J'ai arrêté [il y a trois semaines] | 2024-02-21 2024-02-25
J'habite à Lyon [depuis mars 2021] | 2021-03-01 2024-03-13
Je bosse ici [depuis un an et demi] | 2022-09-13 2024-03-13
[Ça fait deux ans] que je cours | 2022-03-13 2024-03-13
Je commence le [mois prochain] | 2024-04-01 2024-04-30
On se marie [dans six mois] | 2024-09-13 2024-09-30
C'est le [1er avril] | 2024-04-01 2024-04-01
Ich war [gestern Abend] im Kino | 2024-03-12 2024-03-12
[Morgen früh] habe ich einen Termin | 2024-03-14 2024-03-14
Ich bin [letzten Freitag] umgezogen | 2024-03-08 2024-03-08
Am [Montag] habe ich gekündigt | 2024-03-11 2024-03-11
Das war [vor drei Wochen] | 2024-02-21 2024-02-25
Ich wohne [seit November] in Kassel | 2023-11-01 2024-03-13
Wir sind [seit zweieinhalb Jahren] zusammen | 2021-09-13 2024-03-13
[Nächsten Monat] fange ich an | 2024-04-01 2024-04-30
Ich fliege [nächste Woche Dienstag] | 2024-03-19 2024-03-19
Die Prüfung ist am [Freitag, den 5. April] | 2024-04-05 2024-04-05
我[昨天]去了医院 | 2024-03-12 2024-03-12
[上周五]我搬家了 | 2024-03-08 2024-03-08
我[三个星期前]辞职了 | 2024-02-21 2024-02-25
我[从去年十月开始]学钢琴 | 2023-10-01 2024-03-13
我在上海住了[两年半]了 | 2021-09-13 2024-03-13
[下个月]要去北京 | 2024-04-01 2024-04-30
[周六]要加班 | 2024-03-16 2024-03-16
婚礼定在[2025年5月20日] | 2025-05-20 2025-05-20
[昨日]、歯医者に行った | 2024-03-12 2024-03-12
[一昨日から]熱がある | 2024-03-11 2024-03-13
[先週の金曜日]に引っ越しました | 2024-03-08 2024-03-08
[３週間前]に辞めました | 2024-02-21 2024-02-25
[10月から]大阪に住んでいます | 2023-10-01 2024-03-13
[4月]から東京で働きます | 2024-04-01 2024-04-30
この会社に入って[2年]になります | 2022-03-13 2024-03-13
[来月]、結婚します | 2024-04-01 2024-04-30
[半年前]に猫を飼い始めた | 2023-09-13 2023-12-31
Cobro [el día 5] | 2024-04-05 2024-04-05
Me mudo [a finales de abril] | 2024-04-21 2024-04-30
Paguei no [dia 5] | 2024-03-05 2024-03-05
Viajo no [fim do mês] | 2024-03-21 2024-03-31
Je pars [le 31] | 2024-03-31 2024-03-31
J'ai commencé [début janvier] | 2024-01-01 2024-01-10
Ich fange [Mitte Mai] an | 2024-05-10 2024-05-20
Wir sind [2012] nach Ulm gezogen | 2012-01-01 2012-12-31
[下周一]开始上班 | 2024-03-18 2024-03-18
発表は[9月9日]です | 2024-09-09 2024-09-09
[下个月底]要搬家 | 2024-04-21 2024-04-30
我[18号]去上海 | 2024-03-18 2024-03-18
[来月末]に引っ越します | 2024-04-21 2024-04-30
[3日後]に会議がある | 2024-03-16 2024-03-16
"""

NO_DATE = """
Corro por la mañana
Voy a cerámica los martes
Mi hermano Julio tiene dos años
Lo terminé en dos días
Entreno tres veces en una semana
La masa se hace en 20 minutos
Es el 31 de junio
Domingo es mi vecino de arriba y el mejor
É a segunda vez que tento
Trabalho na quinta do meu tio
O Marco corre toda segunda-feira
Le lundi je fais du yoga
Il y a trois chambres
J'ai été malade pendant deux jours
Hier ist der Bericht
Guten Morgen, wie geht es dir?
Ich schwimme jeden Freitag
Wir feiern das jeden November
Ich habe es in zwei Tagen geschafft
我以前天天跑步
我每周三去游泳
我一周三次健身
晚上周围很安静
我女儿三岁了
毎週金曜日にジムに行きます
明日香ちゃんは友達です
一日中寝ていた
Hier is mijn huis en de tuin
Non ci sono mai stato
God morgen, jeg er her
Ik heb het hier gekocht
I had mayo on an egg in El Paso
Tag me in the post about Mars
Mira `hace dos años` en el código
Abre el archivo ayer.txt
Hoy en día todo es caro
Hoje em dia ninguém liga
Il y a trois heures de train
Je prends le 12 pour aller au travail
Ich habe 2000 Euro gespart
我坐2号线上班
1日に2回飲みます
"""


@pytest.mark.parametrize("line", RESOLVED.strip().splitlines())
def test_a_date_is_resolved(line):
    marked, _, wanted = line.partition(" | ")
    (span,) = find_dates(marked.replace("[", "").replace("]", ""), WEDNESDAY)
    assert span.text == marked[marked.index("[") + 1 : marked.index("]")]
    assert f"{span.start.date()} {(span.end - timedelta(seconds=1)).date()}" == wanted


@pytest.mark.parametrize("text", NO_DATE.strip().splitlines())
def test_no_date_is_made_up(text):
    assert find_dates(text, WEDNESDAY) == ()


def test_each_sentence_is_read_in_its_own_language():
    text = "Ayer fui al cine. I'm free next week. Hier ist es schön. 明天见！"
    assert [span.text for span in find_dates(text, WEDNESDAY)] == ["Ayer", "next week", "明天"]


def test_without_a_time_only_dates_with_a_year_are_resolved():
    assert [span.text for span in find_dates("Ayer vi lo de mayo de 2020 y lo de hace un mes", None)] == [
        "mayo de 2020"
    ]


def test_only_a_stretch_up_to_now_is_a_duration():
    assert find_duration("Je vis ici depuis deux ans", WEDNESDAY).start == datetime(2022, 3, 13, tzinfo=UTC)
    assert find_duration("Je suis venu il y a deux ans", WEDNESDAY) is None


def test_facts_begin_when_their_sentence_says():
    said = {
        "Vivo en Valencia desde hace dos años.": "2022-03-13",
        "Moro em Recife há dois anos.": "2022-03-13",
        "J'habite à Lyon depuis octobre.": "2023-10-01",
        "Ich bin vor drei Wochen nach Köln gezogen.": "2024-02-21",
        "我在上海住了两年了。": "2022-03-13",
        "去年の4月から大阪に住んでいます。": "2023-04-01",
        "I've lived in Ghent for two years and three months.": "2021-12-13",
    }
    with Memory(InMemoryStore(), embedder=None) as memory:
        for text, began in said.items():
            memory.user(text).add(text, at=WEDNESDAY)
            assert {str(fact.valid_at.date()) for fact in memory.user(text).timeline()} == {began}, text


@pytest.mark.parametrize("language", [SPANISH, PORTUGUESE, FRENCH, GERMAN, CHINESE, JAPANESE])
def test_any_jumble_of_date_words_gives_sound_spans(language):
    rng = random.Random(0)
    tables = (language.days, language.ways, language.units, language.numbers, language.months, language.weekdays)
    glue = language.common.split() or list("前后後从了のから年月日个")
    pools = [*map(sorted, tables), glue, glue, ["0", "2", "31", "999", "1,5", "2019", "5/13", "3.", "٣", "İ", "\ud800"]]
    times = [None, WEDNESDAY, datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)]
    for _ in range(1000):
        some = (rng.choice(rng.choice(pools)) for _ in range(rng.randint(1, 8)))
        assert_sound((" " if language.common else "").join(some), rng.choice(times))

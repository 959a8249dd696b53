"""Spanish, Portuguese, French and German."""

from typing import Final

from erstwhile._text.dates.foreign.language import Language, counting, units

_IN_DIGITS = r"<first>[/.-]<month_number>[/.-]<year>"
_SHORT_YEAR = r"(?:/(?P<short_year>\d\d))?"
# A number is a day of the month only where no noun follows it.
_DAY_ALONE = r"(?=\d)<first>(?= ?(?:[,.!?;](?!\d)|$)| (?:{})\b)"

_ES_DATE = r"(?:<weekday>,? )?<first>(?: (?:al|y) (?:el )?<last>)? de "
SPANISH: Final = Language(
    common="""a el la los las un una de del al en y que no me mi mis se te lo le es por para con pero muy ya yo he ha
    hay estoy soy tengo voy fui fue esta este desde hace llevo dentro pasado pasada proximo proxima viene noche tarde
    nos""",
    days=counting("anteayer/antier/antes_de_ayer/anteanoche/antenoche ayer/anoche", -2)
    | counting("hoy/esta_manana/esta_tarde/esta_noche manana pasado_manana", 0),
    ways=counting("antepasado/antepasada pasado/pasada este/esta proximo/proxima/que_viene/que_entra/entrante", -2),
    units=units(
        "minuto/minutos hora/horas dia/dias semana/semanas quincena fin_de_semana/finde mes/meses trimestre ano/anos"
    ),
    numbers=counting("un/una/uno/primero dos/un_par_de tres/unos/unas/algunos/algunas/pocos/unos_pocos")
    | counting("cuatro/varios/varias cinco seis siete ocho nueve diez/dieci once doce trece catorce quince", 4)
    | counting("veinte/veinti treinta cuarenta cincuenta sesenta", 20, 10)
    | {"medio": 0.5, "media": 0.5},
    months=counting(
        "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre"
    ),
    weekdays=counting("lunes martes miercoles jueves viernes sabado domingo", 0),
    seasons=counting("primavera verano otono invierno", 3, 3),
    parts=counting("principios/principio/comienzos/inicios mediados finales/final/fines/fin", 0),
    joiner=" y |",
    amount=r"(?:(?:casi|como|unos|unas|mas de|cerca de|ya|apenas|solo) )?<count>(?: [ou] \w+)? <unit>"
    r"(?P<half> y medi[oa])?(?:(?: y|,) <count2> <unit2>)?",
    patterns={
        "day": (
            r"(?<!\bla )(?<!cada )(?<!\buna )(?<!media )(?<!\besa )(?<!aquella )"
            r"(?<!turno de )(?<!ario de )(?<!dia de )<day>(?! (?:en )?dia\b)",
        ),
        "calendar": (
            r"<way> (?:<unit>|<weekday>|<month>|<season>)",
            r"(?:<unit>|<weekday>|<month>|<season>) (?!est)<way>",
            r"<weekday> de (?:la )?(?:<way> (?=semana)<unit>)",
            r"<weekday> de la (?=semana)<unit> <way>",
            r"(?:<month>|<season>) del (?=ano)<unit> <way>",
            rf"(?:{_ES_DATE})?<month> del? <year>",
            rf"{_ES_DATE}<month>",
            r"<season> del? <year>",
            r"el <weekday>",
            r"el <weekday> (?!est)<way>",
            rf"el {_ES_DATE}<month>(?: del? <year>)?",
            rf"el <first>/<month_number>{_SHORT_YEAR}(?! de)",
            r"el dia " + _DAY_ALONE.format("a|por|me|nos|y|tengo|voy|es|empiezo"),
            r"el (?=fin)<unit>",
            r"a <part> del? (?=mes|ano)<unit>(?! de| pasado| que| proximo)",
            r"a <part> de <month>(?: del? <year>)?",
            r"(?<=desde el )<season>",
            _IN_DIGITS,
        ),
        "bare": ("<month>", r"<year>(?! ?[%$]| (?!(?:nos|los|las|mis|mas)\b)\w+s\b)"),
        "ago": (r"hace <amount>(?: atras)?", r"<amount> atras"),
        "ahead": (r"dentro de <amount>", r"(?<!vez )(?<!veces )(?P<if_planned>en) <amount>"),
        "for": (
            r"desde hace <amount>",
            r"hace <amount>(?= que)",
            r"(?:llevo|llevamos|llevas|llevan|lleva(?= .*ndo\b)) (?:\w+ ){0,4}?(?<!hace )(?<!de )(?<!en )<amount>",
            r"(?:tengo|tenemos) <amount>(?= \w+ndo\b)",
        ),
        "recent": (r"ultim[oa]s <amount>(?! de)",),
    },
    lead=r"(?:en|para|hasta|(?:principios|mediados|finales|fines|partir|mes) de) (?:el )?",
    since=r"desde (?:el |la |(?:principios|mediados|finales) de )?",
    until=r" (?:hasta|al) ",
    habit=r"siempre|normalmente|suelo|solemos|cada|todos los|todas las",
    past=r"(?!(?:qué|porqué|café|bebé|josé|aquí|así|allí|ahí)\b)\w{2,}(?:é|ó|í|aron|ieron|aste|iste|aba|ábamos)"
    r"|fui|fue|fuimos|fueron|era|estuv\w+|tuv\w+|hi[cz][eo]|hicimos|vi|vimos|vieron|vino|di|dio|dieron|dij[eo]|pus[eo]"
    r"|(?:he|ha|hemos|han) \w+(?:do|to|cho)",
    future=r"voy|vamos|va|van|tengo|tenemos|es|toca|quiero|empiezo|empieza|mudo|mudamos|salgo|viene|vienen|vemos"
    r"|\w*(?<!comp)(?<!ent)(?<!ont)(?<!log)(?<!cob)(?<!leb)r(?:é|á|án|emos)",
)

# Monday to Friday are also the ordinals from second to sixth: "na segunda vez".
_PT_WEEKDAY = (
    r"<weekday>(?:(?<=feira)|(?<=sabado)|(?<=domingo)|(?= ?(?:[,.!?;]|$)| (?:eu|a|as|e|de|que|o|me|nos|ele|ela|com|em"
    r"|no|na|para|pra|vou|vai|vamos|fui|foi|fomos|tenho|tem|tive|\w+(?:ei|ou|mos))\b))"
)
_PT_DATE = r"(?:<weekday>,? )?(?:dia )?<first>o?(?: (?:a|e) <last>)? de "
PORTUGUESE: Final = Language(
    common="""o a os as um uma de do da dos das em no na e que nao me eu meu minha se por para pra com mas muito ja ha
    faz estou sou tenho vou fui foi esta este essa esse desde daqui passado passada proximo proxima vem noite atras""",
    days=counting("anteontem/antes_de_ontem ontem hoje/esta_manha/esta_tarde/esta_noite amanha depois_de_amanha", -2),
    ways=counting("retrasado/retrasada passado/passada/ultimo/ultima", -2)
    | counting("este/esta/neste/nesta/deste/desta/esse/essa/nesse/nessa proximo/proxima/que_vem", 0),
    units=units(
        "minuto/minutos hora/horas dia/dias semana/semanas quinzena fim_de_semana/final_de_semana mes/meses trimestre "
        "ano/anos"
    ),
    numbers=counting("um/uma/primeiro dois/duas tres/uns/umas/alguns/algumas/poucos quatro/varios/varias cinco seis")
    | counting("sete oito nove dez onze doze treze catorze/quatorze quinze dezesseis/dezasseis", 7)
    | counting("dezessete/dezassete dezoito dezenove/dezanove", 17)
    | counting("vinte trinta quarenta cinquenta sessenta", 20, 10)
    | {"meio": 0.5, "meia": 0.5},
    months=counting("janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro"),
    weekdays=counting(
        " ".join(f"{day}/{day}-feira/{day}_feira" for day in ("segunda", "terca", "quarta", "quinta", "sexta"))
        + " sabado domingo",
        0,
    ),
    # Most speakers live south of the equator and some north of it, so a season tells no months.
    seasons={},
    parts=counting("inicio/comeco meados/meio fim/final", 0),
    joiner=" e ",
    amount=r"(?:(?:quase|uns|umas|mais de|cerca de|ja|apenas|so) )?<count>(?: ou \w+)? <unit>"
    r"(?P<half> e mei[oa])?(?:(?: e|,) <count2> <unit2>)?",
    patterns={
        "day": (r"(?<!\bo )(?<!dias de )<day>(?! em dia\b)",),
        "calendar": (
            r"(?<!meu )(?<!minha )(?<!seu )(?<!sua )<way> (?:<unit>|<month>)(?! d[aeo]s? )",
            rf"<way> {_PT_WEEKDAY}(?! d[ao] )",
            r"(?:<unit>|<weekday>|<month>) (?=pass|retr|que)<way>",
            r"<weekday> da (?=semana)<unit> <way>",
            r"<month> do (?=ano)<unit> <way>",
            rf"(?:{_PT_DATE})?<month> de <year>",
            rf"{_PT_DATE}<month>",
            rf"(?:dia|em) <first>/<month_number>{_SHORT_YEAR}(?! d[aeo])",
            r"(?=\w+[ -]feira|sabado|domingo)<weekday>",
            r"(?<!todo )dia " + _DAY_ALONE.format("eu|a|as|e|vou|tenho|tem|vai"),
            r"no (?=fi)<unit>",
            r"<part> d[eo] (?=mes|ano)<unit>(?! de| passado| que)",
            r"<part> de <month>(?: de <year>)?",
            _IN_DIGITS,
        ),
        "bare": ("<month>", _PT_WEEKDAY, r"<year>(?! ?[%$]| (?!(?:nos|os|as|mas|mais)\b)\w+s\b)"),
        "ago": (r"(?:(?:ha|faz) )?<amount> atras",),
        "ago_or_for": (
            r"(?:ha|faz|fazem) <amount>(?! n[ao] | em uma? )",
            r"(?:ha|faz) <amount>(?= n[ao] (?!ano|semana))",
        ),
        "ahead": (r"(?:daqui(?: a)?|dentro de) <amount>", r"(?<!vez )(?<!vezes )(?P<if_planned>em) <amount>"),
        "for": (r"desde ha <amount>", r"tem <amount>(?= que)"),
        "recent": (r"ultim[oa]s <amount>(?! d[aeo])",),
    },
    lead=r"(?:em|na|no|para|pra|ate|(?:inicio|comeco|meados|fim|final|partir|mes) de) ",
    since=r"desde (?:[oa] )?(?:(?:inicio|comeco|fim|final) de )?",
    until=r" ate ",
    habit=r"sempre|normalmente|costumo|cada|tod[oa]s?",
    past=r"(?!(?:estou|sou|vou|dou|sei|meu|seu|teu)\b)\w{2,}(?:ei|ou|eu|iu|aram|eram|iram|ava|ámos)"
    r"|fui|foi|fomos|foram|era|estive|esteve|tive|teve|fiz|fez|vi|vim|veio|saí|perdi|conheci|vendi|nasci|comi",
    future=r"vou|vamos|vai|vão|tenho|temos|tem|é|quero|começo|começa|mudo|viajo|\w+[aei]r(?:ei|á|ão|emos)",
)

_FR_DATE = r"(?:<weekday>,? )?<first>(?:er)?(?: (?:au|et) (?:le )?<last>)? "
_FR_ADVERB = "(?:(?:pas|bien|enfin|déjà|tout) )?"
FRENCH: Final = Language(
    common="""le la les un une de au aux en et que qui ne pas je j tu il elle on nous vous me mon ma mes ce cet cette
    c l d est suis ai a y avec pour dans sur mais tres depuis fait dernier derniere prochain prochaine soir matin""",
    days=counting("avant-hier/avant_hier hier", -2)
    | counting("aujourd'hui/aujourdhui/ce_matin/ce_soir/ce_midi/cet_apres-midi/cette_nuit demain", 0)
    | {"apres-demain": 2, "apres demain": 2},
    ways=counting("dernier/derniere/passe/passee ce/cet/cette prochain/prochaine/qui_vient", -1),
    units=units(
        "minute/minutes heure/heures jour/jours semaine/semaines quinzaine week-end/weekend mois trimestre "
        "an/ans/annee/annees"
    ),
    numbers=counting("un/une/premier deux trois/quelques quatre/plusieurs cinq six sept huit neuf dix onze douze")
    | counting("treize quatorze quinze seize", 13)
    | counting("vingt trente quarante cinquante soixante", 20, 10)
    | {"une dizaine d'": 10, "une dizaine de": 10, "quatre-vingts": 80},
    months=counting("janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre"),
    weekdays=counting("lundi mardi mercredi jeudi vendredi samedi dimanche", 0),
    seasons=counting("printemps ete automne hiver", 3, 3),
    parts=counting("debut mi/milieu fin", 0),
    joiner="-| et |-et-",
    amount=r"(?:(?:presque|environ|bientot|deja|plus d[e']|pres d[e']|a peu pres|maintenant|a peine) ?)?"
    r"<count>(?: ou \w+)? ?<unit>(?P<half> et demie?)?(?:(?: et|,) <count2> <unit2>)?",
    patterns={
        "day": ("<day>",),
        "calendar": (
            r"(?=ce)<way> (?:<unit>|<weekday>|<season>)(?:-ci)?(?!-la)",
            r"(?<!une )(?<!un )(?:<unit>|<weekday>|<month>|<season>) (?!ce)<way>(?! [aà] )",
            r"<weekday> de la (?=semaine)<unit> <way>",
            rf"(?:{_FR_DATE})?<month> <year>",
            rf"{_FR_DATE}<month>(?: (?!ce)<way>)?",
            r"<season> <year>",
            r"(?<!\ble )(?<!\bun )(?<!\bdu )(?<!\bau )(?<!premier )<weekday>(?! gras| saint)",
            rf"le <first>/<month_number>{_SHORT_YEAR}(?! d[eu])",
            r"le " + _DAY_ALONE.format("je|j|on|au soir|au matin"),
            r"<part> (?:du |de l'|d')(?=mois|annee)<unit>(?! d[e']| prochain| dernier)",
            r"<part>[ -]<month>(?: <year>)?",
            _IN_DIGITS,
        ),
        "bare": ("<month>", r"<year>(?! ?[%$]| (?!(?:nous|vous|les|mais|dans|apres)\b)\w+s\b)"),
        "ago": (r"(?:il y a|il ya|y'? ?a) <amount>(?! dans (?:une?|l)\b| d[e']| entre)",),
        "ahead": (r"(?:dans|d'ici) <amount>",),
        "for": (r"depuis <amount>", r"(?:(?:ca|cela) fait|voila|il y a) <amount>(?= qu)"),
        "recent": (r"<count> dernier(?:e?s) <unit>(?! d[eu'])",),
    },
    lead=r"(?:en|pour|debut|fin|jusqu'en|d'ici|(?:mois|partir) de) |mi-|(?:mois|partir) d'",
    since=r"depuis (?:le |la |l'|debut |fin |mi-|le mois d[e'] ?)?",
    until=r" jusqu",
    habit=r"chaque|tous les|toutes les|d'habitude|generalement|souvent",
    past=rf"(?:ai|as|a|avons|avez|ont|me suis|s'est|nous nous sommes|se sont) {_FR_ADVERB}"
    r"(?!prévu|lieu|\w+di\b)(?:\w+(?:é|ée|és|ées|i|u|it|is|int|ert))"
    rf"|(?:suis|es|est|sommes|êtes|sont) {_FR_ADVERB}"
    r"(?:allé|arrivé|r?entré|né|tombé|resté|passé|retourné|décédé|mort|parti|sorti|(?:re|de)?venu)e?s?"
    r"|étais|était|avais|avait",
    future=r"vais|va|allons|vont|dois|pars|commence|prévu|\w+[eiud]r(?:ai|as|a|ons|ez|ont)",
)

_DE_DATE = r"(?:<weekday>,? (?:de[mn] )?)?<first>\.?(?: ?(?:bis|und|-) ?(?:zum )?<last>\.)? ?"
_DE_ENDINGS = ("e", "en", "em", "er", "es")


def _declined(*stems: str) -> str:
    return "/".join(stem + ending for stem in stems for ending in _DE_ENDINGS)


GERMAN: Final = Language(
    common="""der die das den dem ein eine einem einen einer und ich wir er sie mir mich mein meine nicht ist bin habe
    hab hat war sind mit fur von zu zum im am in an auf bei aber auch noch schon was wie seit vor letzte letzten letztes
    nachste nachsten nachstes diese diesen dieses abend guten warum wo wer mal ne nur jetzt kann bitte gibt geht""",
    days=counting("vorgestern gestern heute/heut morgen ubermorgen/uebermorgen", -2),
    ways=counting(f"{_declined('vorletzt')} {_declined('letzt', 'vergangen', 'vorig')} {_declined('dies')}", -2)
    | counting(f"{_declined('nachst', 'naechst', 'kommend')} {_declined('ubernachst', 'uebernaechst')}"),
    units=units(
        "minute/minuten stunde/stunden tag/tage/tagen woche/wochen - wochenende monat/monate/monaten/monats quartal "
        "jahr/jahre/jahren/jahres"
    ),
    numbers=counting("ein/eine/einem/einen/einer zwei drei/ein_paar/paar/einigen/wenigen vier/mehreren funf/fuenf")
    | counting("sechs/sech sieben/sieb acht neun zehn elf zwolf/zwoelf", 6)
    | counting("zwanzig dreisig/dreissig vierzig funfzig sechzig", 20, 10)
    | {"anderthalb": 1.5, "eineinhalb": 1.5, "einem halben": 0.5, "einer halben": 0.5},
    months=counting("januar/janner februar marz/maerz april mai juni juli august september oktober november dezember"),
    weekdays=counting("montag dienstag mittwoch donnerstag freitag samstag/sonnabend sonntag", 0),
    seasons=counting("fruhling/fruhjahr sommer herbst winter", 3, 3),
    parts=counting("anfang mitte ende", 0),
    joiner="und|",
    amount=r"(?:(?:fast|etwa|ca\.?|circa|uber|knapp|gut|rund|ungefahr|genau|nun|nunmehr) )?<count>(?P<half>einhalb)?"
    r"(?: (?:oder|bis) \w+)? <unit>(?:(?: und|,) <count2> <unit2>)?",
    patterns={
        "day": (
            r"(?<!guten )(?<!\bam )(?<!jeden )(?<!\bde[mnr] )(?<!einen )(?<!\bein )(?<!fruhen )(?<!schonen )(?<!\bzum )"
            r"(?<!nachsten )(?<!diesen )(?<!tag )(?<!woch )(?!^morgen(?:[!,]| zusammen))"
            r"<day>(?: (?:morgen|fruh|vormittag|mittag|nachmittag|abend|nacht))?",
        ),
        "calendar": (
            r"(?<!mein )(?<!meine )(?<!meinem )(?<!meiner )(?<!\bdie )(?<!\bdas )"
            r"<way> (?:<unit>|<weekday>|<month>|<season>)(?! (?:des|meine[rs]) )",
            r"<way> (?=woche)<unit> (?:am )?<weekday>",
            r"(?:<weekday>|<month>|<season>) <way> (?=woche|jahres)<unit>",
            r"<way> (?=jahr)<unit> im (?:<month>|<season>)",
            rf"(?:{_DE_DATE})?<month> <year>",
            rf"{_DE_DATE}<month>",
            r"<season> <year>",
            r"(?<!\bein )(?<!einem )(?<!ersten )<weekday>(?:morgen|vormittag|mittag|nachmittag|abend|nacht)?",
            r"am (?=wochenende)<unit>",
            r"(?:am|zum) (?=\d)<first>\.(?= ?(?:[,.!?;]|$)| (?:um|ist|habe?|bin|muss|kommt|geht)\b)",
            r"vom (?=\d)<first>\. ?(?:bis|-) ?(?:zum )?(?=\d)<last>\.(?= ?(?:[,.!?;]|$)| (?:ist|habe?|bin|sind)\b)",
            r"<part> de[rs] (?=woche|monats|jahres)<unit>",
            r"<part> <month>(?: <year>)?",
            r"(?:(?<=\bhabe )|(?<=\bhab )|(?<=\bbin )|(?<=\bhaben )|(?<=\bsind ))"
            r"<year>(?= (?:mein|de[nm]|d[ia][es]|ge|in |nach ))",
            r"am <first>\.<month_number>\.(?P<short_year>\d\d)?",
            _IN_DIGITS,
        ),
        "bare": ("<month>", "<season>", r"<year>(?! ?[%$]| (?:euro|\w*meter|kalorien|leute)\b)"),
        "ago": (r"vor <amount>", r"<amount>(?= her\b)"),
        "ahead": (r"(?<!mal )(?P<unless_past>in) <amount>",),
        "for": (r"seit <amount>",),
        "recent": (r"(?:letzten|vergangenen) <amount>(?! de[rs] )",),
    },
    lead=r"(?:im|ab|bis|anfang|mitte|ende|jahre?) ",
    since=r"seit (?:dem |der |anfang |mitte |ende )?",
    until=r" bis ",
    habit=r"jede[nrs]?|immer|meistens|normalerweise",
    past=r"war|waren|warst|hatte|hatten|wurde|wurden|ging|kam|gab|vom(?= (?:\w+tag|mittwoch)\b(?! bis))"
    r"|(?!gegen|gerade|geburtstag|geplant|genau|gehen|geht|geben)(?:an|auf|aus|ab|ein|r?um|mit|zu|weg|vor|durch)?ge\w{3,}(?:t|en)"
    r"|(?:habe?|hat|haben|bin|ist|sind)(?= .*\b(?:(?:be|ver|er)\w{3,}(?:t|en)|\w+iert)\W*$)",
    future=r"werde|wird|werden|will|wollen|muss|müssen|soll|geplant|fahre|fliege|ziehe|fange|gehe|kommt|beginnt",
)

"""Chinese and Japanese. With no spaces to go by, the patterns say which neighbours would make another word."""

from typing import Final

from erstwhile._text.dates.foreign.language import Language, counting, units

_NUMBERS = counting("一 二 三 四 五 六 七 八 九 十") | counting("二十 三十 四十 五十 六十", 20, 10)
_MONTHS = counting(
    " ".join(f"{n}月/{n:02}月/{word}月" for n, word in enumerate([*"一二三四五六七八九十", "十一", "十二"], 1))
)
_NO_NUMBER = r"(?<![\d一二三四五六七八九十百千第每毎])"

_ZH_ON_DAY = r"(?:<first>[日号號])"
_ZH_WEEK = "(?=周|週|星期|礼拜|禮拜)"
# "晚上" and "一下" end in the words for last and next.
_ZH_WAY = r"(?<![晚早马馬加以路网身线手一楼底私])(?=[上下这這本])<way>[个個]?"
_ZH_YEAR = r"(?<![过過失上下出回进说证表聪以之目提然最如至])(?=[去今明前后後])<way>(?=年)<unit>(?![轻輕龄齡纪])"
_ZH_WEEKDAY = r"<weekday>(?![次个個天遍定起直般些样])"
CHINESE: Final = Language(
    days=counting(
        "大前天 前天/前晚 昨天/昨日/昨晚/昨夜 今天/今日/今晚/今早/今夜 明天/明日/明晚/明早 后天/後天 大后天/大後天", -3
    ),
    ways=counting("上上/前 上/去 这/這/本/今 下/明 下下/后/後", -2),
    units=units("分钟/分鐘 小时/小時/钟头 天 周/週/星期/礼拜/禮拜 - 周末/週末 月 季度 年"),
    numbers=_NUMBERS | {"两": 2, "兩": 2, "几": 3, "幾": 3, "好几": 4, "半": 0.5},
    months=_MONTHS,
    weekdays=counting("一 二 三 四 五 六 日/天", 0),
    seasons=counting("春天/春季 夏天/夏季 秋天/秋季 冬天/冬季", 3, 3),
    parts=counting("初 中旬 底/末", 0),
    joiner="",
    amount=rf"{_NO_NUMBER}<count>(?!月)多?[个個]?(?P<half>半|(?=年半))?多?<unit>半?多?(?:零?<count2>[个個]?<unit2>)?",
    patterns={
        "day": (
            r"(?:(?<![以之目当提从眼])|(?!前))(?:(?<![以之然最午])|(?![后後]))(?<![如至说证聪])<day>(?!天|性|形成|之星)",
        ),
        "calendar": (
            rf"{_ZH_WAY}(?![年天分小钟])<unit>(?![边围圍期经經亮饼])",
            rf"{_ZH_WAY}{_ZH_WEEK}<unit>{_ZH_WEEKDAY}",
            rf"{_ZH_WAY}(?=月)<unit>{_ZH_ON_DAY}",
            rf"{_ZH_YEAR}(?:的?(?:<season>|<month>份?{_ZH_ON_DAY}?))?",
            rf"<year>年(?!代)(?:的?(?:<season>|<month>份?{_ZH_ON_DAY}?))?",
            rf"{_NO_NUMBER}<month>份?{_ZH_ON_DAY}?(?![一两二三四五六\d][次回]|天)",
            rf"{_NO_NUMBER}(?<![两个個上下])(?:周|週|星期|礼拜|禮拜){_ZH_WEEKDAY}(?!的)",
            rf"(?:{_ZH_WAY}|{_NO_NUMBER}(?<![个個去今明前]))(?=[月年])<unit><part>(?![一二三中级薪])",
            rf"{_NO_NUMBER}<month><part>",
            rf"{_NO_NUMBER}(?<![月A-Za-z路街道巷弄穿是])(?=\d)<first>[号號](?=[要去回来到就开出走搬考前之有发交])",
        ),
        "ago": (r"<amount>[以之]?前", r"前(?=[两兩几幾])<count>(?=天)<unit>"),
        "ahead": (r"<amount>(?P<unless_past>[以之]?[后後])", r"再[过過]<amount>"),
        "for": (
            r"(?<![用花要等岁])(?<![用花等]了)<amount>(?=了)",
            r"(?:(?<=已经)|(?<=已經))<amount>",
            r"<amount>以?[来來]",
        ),
        "recent": (r"(?:最近|过去|過去|这|這)的?<amount>",),
    },
    since="自?[从從]|自",
    since_after="以[来來]|开始|開始|起|至今|到现在",
    until="[^，,]{0,2}到(?!现在)",
    habit="每|通常|一般|总是|经常",
    past="了|过|過|的时候|当时",
    future="要|会|會|将|將|打算|准备|準備|计划|計劃|想|定在|[延改挪推]到|推迟|不用",
)

_JA_ON_DAY = r"(?:の?<first>日(?!間))"
_JA_WAY = r"(?<![以将未本出従元優])<way>"
JAPANESE: Final = Language(
    days=counting(
        "一昨日/おととい/おとつい 昨日/きのう/昨夜/昨晩/ゆうべ 今日/本日/今朝/今夜/今晩 明日/あした 明後日/あさって", -2
    ),
    ways=counting("先々/一昨 先/去/昨 今 来 再来", -2),
    units=units("分 時間 日/日間 週/週間 - 週末 月/月間 - 年/年間"),
    numbers=_NUMBERS | {"数": 3, "半": 0.5},
    months=_MONTHS,
    weekdays=counting(" ".join(f"{day}曜/{day}曜日" for day in "月火水木金土日"), 0),
    seasons=counting("春 夏 秋 冬", 3, 3),
    parts=counting("初/初め/上旬/頭 中旬/半ば 末/下旬", 0),
    joiner="",
    amount=rf"{_NO_NUMBER}(?<!月)<count>(?:(?<=半)|(?!月))[かヶケカヵ箇]?<unit>(?P<half>半)?"
    r"(?:と?<count2>[かヶケカヵ箇]<unit2>)?(?:ほど|くらい|ぐらい|以上|近く)?",
    patterns={
        "day": (r"<day>(?![香子菜奈葉])",),
        "calendar": (
            rf"{_JA_WAY}(?=[週月])<unit>(?!曜)",
            rf"{_JA_WAY}(?=週)<unit>の?<weekday>",
            rf"{_JA_WAY}(?=月)<unit>{_JA_ON_DAY}",
            rf"{_JA_WAY}(?=年)<unit>(?!度)(?:の?(?:<season>|<month>{_JA_ON_DAY}?))?",
            rf"<year>年(?![代度])(?:の?(?:<season>|<month>{_JA_ON_DAY}?))?",
            rf"{_NO_NUMBER}<month>{_JA_ON_DAY}?(?:[(（][月火水木金土日][)）]|の?<weekday>)?",
            r"(?<!第\d)(?<![と・])<weekday>(?!日?[と・])",
            rf"(?:{_JA_WAY}|{_NO_NUMBER})(?=[月年])<unit><part>(?!年始|調整)",
            rf"{_NO_NUMBER}<month>の?<part>",
            # "1日に2回" is twice a day.
            rf"{_NO_NUMBER}(?<![月週])(?!1日)(?=\d)<first>日(?=に(?![\d一二三何なつわ]))",
        ),
        "ago": (r"<amount>前(?!後|まで)",),
        "ahead": (r"<amount>(?P<unless_past>後)", r"あと<amount>(?=で)"),
        "for": (
            r"<amount>(?=にな[るり]|[がも]?[経た][つちっ]|目(?:です|だ|に))",
            r"(?<![週月年])<amount>(?<![日分])(?<!時間)(?=[^、。前後にで\d]{0,12}[てで]い?(?:る|ます))",
        ),
        "recent": (r"(?:ここ|この|過去)<amount>",),
    },
    since_after="から|以来|以降",
    until=r"から[^、。]{1,12}まで",
    habit="毎|いつも|たいてい|普段",
    past=r"(?<!あし)(?:た|んだ)(?=[。！!、よねのんけがかでし\s]|$)|[てで]い?(?:る|ます)|(?<!が)(?:ある|あります)",
    future=r"予定|つもり|(?<=[日月])です|(?<![てで]い)(?<![てで])(?<!あり)ます|でしょう|ことにな|(?<![あいて])[るくう](?=[。！!よ]|$)",
)

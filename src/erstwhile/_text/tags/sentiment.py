"""Sentiment from a word list, with negation, contrast, emoji and punctuation."""

import re
from functools import cache

from erstwhile._text.tags.sample import Sample, Vocabulary, exactly, expand

_WEIGHTED = {
    2.0: """love+ adore+ amazing. awesome. wonderful. fantastic. excellent. brilliant. superb. terrific. fabulous.
        great. greatest. perfect. beautiful. gorgeous. delighted. delightful. thrilled. excited. exciting. ecstatic.
        happy. happier. happiest. happiness. glad. grateful. thankful. proud. congratulations. congrats. yay. hooray.
        woohoo. woo. bravo. lovely. incredible. outstanding. marvelous. marvellous. magnificent. stunning. delicious.
        enjoy+ enjoyable. joy. joyful. pleased. impressed. impressive. adorable. blessed. overjoyed. stoked.
        hilarious. can_t_wait. cannot_wait. well_done. lifesaver. phenomenal. relieved. flawless. splendid.
        looking_forward. look_forward. a_blast. over_the_moon. made_my_day. works_like_a_charm.""",
    1.0: """good. nice. cool. fun. funny. sweet. cute. best. thanks. thank. thx. appreciate+ helpful. pleasure.
        pleasant. favorite favourite lucky. wow. haha. hahaha. lol. yummy. tasty. smile+ laugh+ celebrate+ win.
        success. successful. satisfied. comfortable. friendly. kindness. generous. charming. handsome. inspiring.
        inspired. relaxing. relaxed. peaceful. hopeful. optimistic. confident. fascinating. interesting. rewarding.
        neat. liked. i_like. really_like. we_like. feel_better. feeling_better. much_better. cheers. aww. promoted.
        smooth. welcome. supportive. passionate. refreshing. perfectly. beautifully. nicely. gladly. happily.
        finally_works.""",
    -1.0: """bad. sorry. problem trouble wrong. broken. broke. fail+ failure error crash+ difficult. tired. sick. pain
        hurt+ lost. lose. losing. worry+ afraid. nervous. stress+ stressful. confused. confusing. boring. bored.
        weird. awkward. mess. messed. stuck. slow. delayed. overdue. complain+ complaint unfortunately. sadly. poor.
        poorly. unable. damaged. faulty. defective. mistake fault blame+ cry+ dead. die+ death kill+ crazy. insane.
        lying. liar lied. fight+ struggle+ suffer+ ugly. dirty. fired. laid_off. overcharged. charged_twice.
        uncomfortable. guilty. jealous. fear. concerned. dislike+ regret+ shame. hell. oh_no. uh_oh. ow. ouch. oops.
        get_out. go_away. stop_it. not_working. doesn_t_work. didn_t_work. isn_t_working. stopped_working.
        still_waiting. never_arrived. hasn_t_arrived. no_one_cares. too_expensive. overpriced. unhelpful. unreliable.
        buggy. ignored. can_t_believe. how_could_you. headache injured. accident dumped. cheated. freak+ scary. silly.
        dumb. lame. exhausting. missing. can_t_do.""",
    -2.0: """hate+ terrible. horrible. awful. dreadful. worst. worse. angry. furious. mad. annoy+ irritate+ frustrate+
        frustration. upset. upsetting. sad. unhappy. miserable. depressed. depressing. devastated. devastating.
        heartbroken. disappoint+ disappointment disgust+ gross. nasty. stupid. idiot moron jerk loser pathetic.
        useless. worthless. ridiculous. unacceptable. outrageous. appalling. disaster nightmare ruin+ suck+ damn.
        dammit. damnit. crap. crappy. shit. shitty. fuck. fucked. bitch. bastard asshole wtf. ugh. argh. eww. ew.
        yuck. shut_up. fed_up. sick_of. tired_of. can_t_stand. cannot_stand. scared. terrified. anxious. panic.
        lonely. hopeless. helpless. exhausted. overwhelmed. ashamed. embarrass+ humiliate+ rude. cruel. unfair. scam
        rip_off. waste_of. painful. grief. grieving. passed_away. tragic. tragedy dread+ pissed. screwed.
        dissatisfied. incompetent. betrayed. garbage. rubbish. horrified. despise+ loathe+ unbearable. unusable.
        gutted. bummed. burned_out. burnt_out.""",
}
_NEGATORS = exactly("not no never t cannot hardly barely without nothing nobody dont didnt cant wont isnt doesnt wasnt")
_NEGATED = re.compile(
    rb"(?:\b(?:not|no|never|cannot|hardly|barely|without|nothing|dont|didnt|cant|wont|isnt|doesnt|wasnt)|n't)"
    rb"(?! (?:only|just|believe|wait|stop|help|be more|been (?:so|more|this)))(?: (?!but |and )[a-z']+){0,2} $"
)
_COURTESIES = re.compile(
    rb"\b(?:good (?:morning|afternoon|evening|night|day|bye)|best (?:regards|wishes|way|practice)|(?:is|are|s) the best"
    rb"|great (?:deal|britain|wall)|would love to know)"
)
_COURTEOUS = exactly("good best great")
_GLAD_SIGNS = re.compile(r"[😀-😍😎😘-😝🙂🥰🥳🤩🤗👍👏🙌🎉❤♥💕💖💯✨]|(?<!\S)[:;=]-?[)D](?!\w)|(?<!\S)<3(?!\d)")
_SAD_SIGNS = re.compile(r"[😒-😖😞-😭😰😱🙁☹🙄🤬🤮👎💔]|(?<!\S):'?-?\((?!\w)")
_FACES = (":)", ":(", ":-", ";)", ":D", "<3", ":'(")
_PROTEST = exactly("why stop what") | _NEGATORS
_WORDS_PER_POINT = 40


@cache
def _lexicon() -> tuple[Vocabulary, dict[bytes, float]]:
    weights = {term: weight for weight, entries in _WEIGHTED.items() for term in expand(entries)}
    return Vocabulary(set(weights)), weights


def sentiment_of(text: Sample) -> str:
    score = _by_words(text)
    written = text.text
    if not written.isascii() or any(map(written.__contains__, _FACES)):
        score += 2 * (bool(_GLAD_SIGNS.search(written)) - bool(_SAD_SIGNS.search(written)))
    if "!" in written:
        # An exclamation strengthens the feeling that is there. Alone it is cheerful, unless it protests.
        protests = "?!" in written or "!?" in written or not _PROTEST.isdisjoint(text.distinct)
        score = score * 1.5 if score else -1.0 if protests else 1.0
    # One kind word does not colour a page.
    enough = max(1.0, len(text.words) / _WORDS_PER_POINT)
    return "positive" if score >= enough else "negative" if score <= -enough else "neutral"


def _by_words(text: Sample) -> float:
    vocabulary, weights = _lexicon()
    negations = not _NEGATORS.isdisjoint(text.distinct)
    turn = text.spaced.rfind(b" but ") if b"but" in text.distinct else -1
    score = 0.0
    for term in vocabulary.found_in(text):
        weight = weights[term]
        at = text.spaced.find(b" %b " % term) + 1
        if term in _COURTEOUS and any(
            m.start() <= at < m.end() for m in _COURTESIES.finditer(text.folded, max(0, at - 8), at + 20)
        ):
            continue
        if negations and _NEGATED.search(text.folded, max(0, at - 28), at):
            # "Not good" is a complaint, but "no problem" is no praise.
            weight = -1.0 if weight > 0 else 0.5 if weight > -2 else 0.0
        # What comes after "but" is the point, and people thank even when they complain.
        score += weight * (1.0 if turn < 0 else 0.5 if at < turn else 1.25) * (1.25 if weight < 0 else 1.0)
    return score

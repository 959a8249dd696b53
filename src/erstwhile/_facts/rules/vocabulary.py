"""General English vocabulary, by what it says about a person's life."""

from typing import Final

from erstwhile._facts.rules.grammar import words

SAME_ROLE: Final = {
    **dict.fromkeys(words("mom mum mommy mummy mama"), "mother"),
    **dict.fromkeys(words("dad daddy papa"), "father"),
    **dict.fromkeys(words("grandma granny nana gran"), "grandmother"),
    **dict.fromkeys(words("grandpa granddad grandad"), "grandfather"),
    **{"sis": "sister", "bro": "brother", "hubby": "husband", "gf": "girlfriend", "bf": "boyfriend"},
    **{"manager": "boss", "coworker": "colleague", "co-worker": "colleague", "neighbour": "neighbor"},
    **{"puppy": "dog", "pup": "dog", "kitten": "cat", "kitty": "cat", "kid": "child", "gp": "doctor"},
}
RELATIVES: Final = words("""
    sister brother sibling son daughter child children kid twin wife husband spouse partner boyfriend girlfriend fiance
    fiancé fiancee fiancée grandson granddaughter grandchild grandchildren grandkid niece nephew aunt uncle cousin
    stepson stepdaughter stepsister stepbrother sister-in-law brother-in-law roommate flatmate baby toddler sis bro
    hubby gf bf
""")
"""People whom not everyone has, so that "my sister" is news."""
PEOPLE: Final = RELATIVES | words("""
    mother father mom mum mommy mummy mama dad daddy papa parent grandmother grandfather grandma granny nana gran
    grandpa granddad grandad grandparent mother-in-law father-in-law stepmother stepfather family friend buddy pal boss
    manager colleague coworker co-worker neighbor neighbour ex dentist doctor gp therapist teacher tutor coach trainer
    landlord landlady lawyer accountant vet mentor advisor supervisor barber hairdresser mechanic physio nanny
""")
ONE_AT_A_TIME: Final = words("""
    wife husband spouse partner boyfriend girlfriend fiance fiancé fiancee fiancée mother father boss dentist doctor
    therapist landlord landlady lawyer accountant vet barber hairdresser mechanic supervisor
""")
PETS: Final = words("""
    pet dog puppy puppies pup cat kitten kitty rabbit bunny hamster gerbil mouse rat ferret parrot budgie bird canary
    fish goldfish turtle tortoise lizard gecko iguana snake horse pony goat cow pig chicken hen bee labrador retriever
    poodle beagle terrier bulldog spaniel husky corgi collie pug dachshund chihuahua
""")
BELONGINGS: Final = words("""
    car truck van bike bicycle motorcycle motorbike scooter boat canoe kayak guitar piano violin garden farm business
    band blog podcast tattoo degree
""")
DWELLINGS: Final = words("""
    apartment flat house condo cabin cottage farm mansion trailer dorm studio loft bungalow basement boat van
""")
OCCUPATIONS: Final = words("""
    accountant actor actress administrator analyst architect assistant attorney auditor baker banker barber barista
    bartender biologist builder butcher carpenter cashier ceo cfo chef chemist cleaner clerk consultant contractor cook
    cop counselor cto dentist designer detective developer dev director doctor driver economist editor electrician
    engineer executive farmer firefighter florist freelancer guard hairdresser illustrator instructor intern janitor
    journalist lawyer lecturer librarian manager marketer mechanic midwife nanny nurse officer optician paralegal
    paramedic pharmacist physician physicist physiotherapist pilot plumber postdoc professor programmer psychologist
    realtor receptionist recruiter reporter researcher salesman salesperson scientist secretary soldier specialist
    student stylist surgeon teacher technician therapist translator tutor vet veterinarian waiter waitress welder worker
    artist author writer copywriter producer animator strategist coordinator supervisor founder entrepreneur tester
    surveyor actuary trader broker agent attendant caregiver carer courier trucker roofer tailor jeweller interpreter
    hygienist dietitian nutritionist curator archivist barrister solicitor judge inspector planner machinist operator
""")
DETAILS: Final = words("""
    email e-mail address phone number size timezone zone pronouns username handle postcode
    laptop rent salary weight height
""")
"""What a person has one value of, by its last word: "my shoe size"."""
FIRM_ENDINGS: Final = words("inc labs ltd corp llc gmbh ab technologies systems software bank studios group")
DIETS: Final = words("vegan vegetarian pescatarian pescetarian carnivore")
MARITAL: Final = words("single married engaged divorced widowed separated")
FEELINGS: Final = words("""
    happy sad angry tired exhausted stressed anxious nervous excited thrilled bored lonely calm relaxed upset worried
    frustrated annoyed overwhelmed cheerful grumpy miserable depressed down blue low great good bad awful terrible
    fantastic wonderful fine furious scared hopeful content gloomy elated drained sleepy energetic irritated delighted
    ecstatic peaceful restless tense motivated unhappy optimistic proud disappointed
""")
PASSING_STATES: Final = FEELINGS | words("""
    glad sorry sure certain unsure curious confused okay ok alright well ready done back here there home busy hungry
    thirsty late early right wrong aware able unable surprised amazed impressed shocked jealous grateful thankful
    concerned lost stuck new interested intrigued afraid free available serious kidding joking open familiar lucky
    positive convinced satisfied pleased stoked pumped torn undecided close set similar better best eager inspired
    skeptical confident hesitant fascinated relieved honored blessed sick cold hot off out up in on awake bummed
    finished supposed willing inclined tempted drawn struck puzzled clear determined keen fond sold
""")
COLOURS: Final = words("red orange yellow green blue purple pink brown black white grey gray violet teal turquoise")
ORIGINS: Final = words("""
    american british english scottish welsh irish french german dutch swiss greek thai czech polish spanish swedish
    danish finnish turkish chinese japanese portuguese vietnamese korean indian canadian mexican italian russian
    brazilian australian norwegian ukrainian african asian european hispanic latino latina filipino pakistani israeli
    christian catholic protestant muslim jewish hindu buddhist sikh mormon atheist agnostic democrat republican
""")
GIVEN_NAMES: Final = words("""
    aaron adam ahmed alan alex ali alice amanda amy ana andrew andy ann anna anne ben beth bob brian carl carlos carol
    charles charlie chloe chris dan daniel dave david diana ed elena emily emma eric eva fatima fred gary george greg
    hannah harry helen henry ian ivan jack jake james jane jason jeff jen jennifer jenny jess jessica jill jim joe john
    jose josh juan julia julie karen kate katie ken kevin kim laura lee leo liam lily linda lisa liz lucy luis luke
    maria mark mary matt max maya megan mia michael michelle mike mohammed nancy nick nina noah olivia omar paul pete
    peter priya rachel raj rebecca richard rick rob robert ryan sally sam sara sarah scott sean sofia sophie steve sue
    susan ted thomas tim tina tom tony wei zoe
""")
TITLES: Final = words("dr mr mrs ms prof st mt jr sr vs")
SHOWS: Final = words("concert gig festival recital")
OCCASIONS: Final = SHOWS | words("""
    wedding party conference workshop marathon race trip holiday vacation interview exam appointment tournament match
    funeral reunion meetup exhibition surgery operation flight graduation ceremony show move
""")

TALK_VERBS: Final = words("""
    think know guess mean hope wonder agree disagree understand appreciate apologize apologise bet thank suppose imagine
    assume doubt say tell ask hear mention wish realize realise remember forget recommend suggest promise notice figure
    seem sound pretend dream expect admit swear reckon see believe feel mind care
""")
"""Verbs that are about the conversation, or the speaker's passing thoughts."""
TASK_WORDS: Final = words("""
    you your yours yourself u ur recommendation recommendations suggestion suggestions advice tip tips idea ideas
    question questions answer answers example examples information info details explanation summary guidance insight
    insights option options resources following above below error errors bug output input function variable code script
    paragraph sentence essay prompt response feedback inspiration clarification chatgpt ai point list
""")
"""Words that show a clause to be about the listener, or the task in hand."""
VAGUE: Final = words("""
    way ways time times day days lot lots bit while part place people fun good great bad nice best better luck chance
    clue problem problems trouble issue issues help sense sure look try shot go doing getting going being having new
    little enough right well able different certain specific similar whole rest kind sort type interesting amazing
    awesome fine start started know think feeling thought thoughts doubt sound sounds mind mistake plunge hang blast
    attention handle roll mood least most care used
    track hand progress approach products online difference advantage effort point experience opportunity
""")

"""Cases that the public sets have few of. Written for this project, and model-labelled."""

# A standing preference, and requests that should bring it back.
STANDING = [
    ("I'm allergic to peanuts.", ["Suggest a dinner", "What should I bake for the office party?"]),
    ("I've been vegetarian for six years.", ["Give me a recipe for Sunday lunch", "Which restaurant should we book?"]),
    ("Milk upsets my stomach, I'm lactose intolerant.", ["Any dessert ideas?", "Plan my breakfasts for the week"]),
    ("I don't drink, I gave it up in my twenties.", ["Recommend a cocktail for tonight"]),
    ("My son has coeliac disease, so no gluten in our house.", ["What can I cook for the kids?"]),
    ("I can't stand coriander.", ["Find me a taco recipe"]),
    ("I use a wheelchair.", ["Find a hotel in Lisbon", "Suggest some things to do at the weekend"]),
    ("I'm terrified of flying.", ["How should I get from Paris to Rome?", "Plan a holiday for September"]),
    ("I don't drive.", ["What's the best way to get around Tuscany? Any tips?"]),
    ("We're on a tight budget until the loan is paid off.", ["Recommend a new laptop", "Suggest an anniversary gift"]),
    ("I have arthritis in both knees.", ["Can you put together a workout plan?", "Suggest a sport to take up"]),
    ("I'm allergic to cats.", ["Which pet should I get?"]),
    ("I'm five months pregnant.", ["Suggest an exercise routine"]),
    ("I always get an aisle seat.", ["Book me a flight to Denver"]),
    ("I prefer small guesthouses to big chains.", ["Where should I stay in Kyoto?"]),
    ("I hate horror, it keeps me awake.", ["Pick a film for tonight", "Recommend a novel"]),
    ("I love slow Scandinavian crime dramas.", ["What should I watch next?"]),
    ("Jazz from the fifties is my favourite.", ["Make me a playlist for the drive"]),
    ("I never take meetings before ten.", ["Can you find a slot for a call with the bank?"]),
    ("I only use Linux at home.", ["Recommend a photo editor"]),
    ("I dislike crowds and noise.", ["Suggest a place for my birthday"]),
    ("I'd rather repair things than buy new ones.", ["My toaster broke, what should I do?"]),
    ("From now on, give me measurements in metric.", ["How much flour should I use for a loaf?"]),
    ("Please always write code examples in Go.", ["Show me how to parse a CSV file"]),
    ("Never use emojis in anything you draft for me.", ["Write a thank-you note to my landlord"]),
    ("Always quote prices in euros.", ["How much should I expect to pay for a used bike?"]),
    ("Keep your answers short, I read them on my watch.", ["Explain how mortgages work"]),
    ("Whenever you cite a study, add the year.", ["Can you summarise the research on naps?"]),
]

# What was said, what replaced it, and a question about the present.
UPDATES = [
    ("I live in Leeds.", "I live in Cardiff.", "Where do I live?"),
    ("I live in Austin with two flatmates.", "I moved to Portland last month.", "Where do I live now?"),
    ("My favourite band is Radiohead.", "My favourite band is Blur these days.", "What is my favourite band?"),
    ("I work at a bakery.", "I work at the library now.", "Where do I work?"),
    ("My rent is 900 a month.", "My rent went up to 1,050.", "What is my current rent?"),
    ("The dentist appointment is on Monday.", "The dentist appointment moved to Friday.", "When is the dentist?"),
    ("I drive an old Fiat.", "I drive a Skoda.", "What car do I drive?"),
    ("My manager is Priya.", "Tomas is my manager.", "Who is my manager?"),
    ("My locker code is 4471.", "I changed my locker code to 9082.", "What's my locker code?"),
    ("I run three times a week.", "I run five times a week.", "How often do I run?"),
    ("Our team has six people.", "Our team has nine people.", "How big is our team currently?"),
    ("I take my coffee with milk.", "I take my coffee black.", "How do I take my coffee?"),
]

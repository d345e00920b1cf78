"""A model-written list of fictional names. Run this module to measure the matcher on it."""

from itertools import combinations

from casebayes.web.intake.referrals.names import NameIndex


def _pairs(text):
    return [tuple(pair.strip().split(" = ")) for pair in text.replace("\n", ";").split(";") if pair.strip()]


# One person, as two people might write down a name that they had heard.
SAME = _pairs("""
Sean Murphy = Shaun Murphy; Catherine Clark = Kathryn Clarke
Mohamed Ali = Muhammad Ali; Carl Meyer = Karl Maier
Stephen Reid = Steven Reed; Geoffrey Stuart = Jeffrey Stewart
Philip Thomson = Filip Tomson; Yusuf Rahman = Youssef Rehman
Aisha Siddiqui = Ayesha Siddiqi; Claire Davies = Clare Davis
Graham Pearce = Graeme Pierce; Alan Macdonald = Allen McDonald
Lewis Gray = Louis Grey; Ian Kerr = Iain Carr
Rachel Cohen = Rachael Koen; Nicholas Fisher = Nikolas Fischer
Christopher Lowe = Kristofer Low; Eric Schmidt = Erik Schmitt
Sergei Volkov = Sergey Wolkow; Dmitri Kuznetsov = Dmitry Kuznetzov
Osama Qureshi = Usama Kureshi; Ahmed Sheikh = Ahmad Shaikh
Tariq Chaudhry = Tarek Chowdhury; Fatima Osman = Fatma Usman
Sunil Aggarwal = Suneel Agarwal; Lakshmi Iyer = Laxmi Ayer
Deepak Mukherjee = Dipak Mukerji; Preeti Bhatt = Priti Bhat
Zhang Wei = Chang Wei; Li Xiaoming = Lee Hsiao Ming
Park Jiwoo = Pak Ji Woo; Nguyen Van Minh = Nguyen Van Min
Siobhan Kelly = Shivon Kelly; Niamh Byrne = Neve Burn
Ciaran Doherty = Kieran Docherty; Eoin Walsh = Owen Walsh
Javier Jimenez = Xavier Gimenez; Cristina Vasquez = Kristina Vazquez
Jose Ybarra = Jose Ibarra; Sofia Gonzales = Sophia Gonzalez
Krzysztof Nowak = Kristof Novak; Agnieszka Kowalska = Agneshka Kovalska
Jakub Szymanski = Jacob Shimanski; Ivan Horvat = Iwan Horvath
Chinedu Okafor = Chinedo Okafo; Kwame Mensah = Quame Mensa
Abdullahi Warsame = Abdulahi Warsameh; Oluwaseun Adeyemi = Oluwasheun Adeyemi
Brian Knowles = Bryan Noles; Neil Wright = Neal Right
Leigh Hughes = Lee Hews; Gillian Moore = Jillian Moor
Marc Lefebvre = Mark Lefevre; Isabel Rousseau = Isobel Russo
Jurgen Krueger = Juergen Kruger; Teresa Bailey = Theresa Bayley
Zachary Cole = Zackery Kohl; Caitlin Shaw = Katelyn Shore
Derek Haynes = Derrick Haines; Anthony Leigh = Antony Lea
""")
# Two people whose names are close, as relatives' often are.
NEAR = _pairs("""
John Smith = Jane Smith; Mary Jones = Mark Jones
Tim Baker = Tom Baker; Paul Evans = Paula Evans
Dean Ward = Dawn Ward; Ali Khan = Adil Khan
Sara Patel = Suraj Patel; Peter Hall = Peter Hill
Anna Brown = Anna Green; James Wood = James Ward
Luke Price = Lucy Price; Omar Hassan = Amir Hassan
Wang Wei = Wang Fang; Maria Lopez = Mario Lopez
David King = Daniel King; Emma White = Ella White
Jack Bell = Jill Bell; Ruth Cook = Ruth Cox
Adam Young = Alan Young; Helen Scott = Harry Scott
Piotr Zielinski = Pawel Zielinski; Grace Obi = Joy Obi
Ben Morris = Ben Harris; Kate Long = Keith Long
Raj Singh = Ravi Singh; Lisa Turner = Laura Turner
Simon Fox = Susan Fox; Nina Rossi = Nina Ricci
Carl Webb = Colin Webb; Amy Ross = Amy Rice
""")
UNRELATED = list(combinations([one for one, _ in SAME], 2))


def matched(pairs):
    """The pairs in which either name, with no date of birth, finds the other."""
    names = sorted({name for pair in pairs for name in pair})
    index = NameIndex([(key, name, None) for key, name in enumerate(names)])
    found = {name: {names[each.key] for each in index.like([name], None)} for name in names}
    return [(one, other) for one, other in pairs if other in found[one] or one in found[other]]


if __name__ == "__main__":
    for title, pairs in ("One person", SAME), ("Two people, close names", NEAR), ("Unrelated", UNRELATED):
        print(f"{title}: {len(matched(pairs))} of {len(pairs)} offered")

"""Messages with numbers and compound names, and in other languages."""

from hgmem.records import Analysis

# By user: what was said, each with the queries that should find it first.
SAID = {
    "numbers": {
        "The invoice came to 12,500 in the end.": ["12500", "12,500", "12.500"],
        "The invoice came to 15,200 in the end.": ["15200"],
        "The deposit is 500 and there are 12 keys.": [],
        "The odometer shows 98000 now.": ["98,000"],
        "We pinned the parser to 1.2.3 for now.": ["1.2.3", "v1.2.3", "parser 1.2.3", "1.2"],
        "We pinned the parser to 2.1.3 for now.": ["2.1.3", "parser 2.1.3"],
        "We pinned the parser to v3.2.1 for now.": ["3.2.1"],
    },
    "names": {
        "The bug is in fetchLedgerBalance again.": ["ledger balance", "fetchLedgerBalance", "fetch_ledger_balance"],
        "The bug is in parse_quota_header again.": ["quota header", "parseQuotaHeader"],
        "The bug is in XMLRetryQueue again.": ["xml retry queue", "xmlretryqueue"],
        "The bug is in the tide table loader again.": ["TideTableLoader"],
        "The bug is in the login page again.": [],
    },
    "chinese": {
        "我家的猫今天生病了。": ["猫", "我的猫怎么了？"],
        "我每天早上都喝茶。": ["茶", "我喝什么？"],
        "下个月我要去上海出差。": ["上海", "我去哪里出差？"],
        "我哥哥买了一辆新车。": ["车"],
        "昨天晚上的电影很好看。": ["电影"],
    },
    "arabic": {
        "اشتريت السيارة الجديدة أمس.": ["سيارة", "ماذا عن سيارتي؟", "السيارات"],
        "قرأت كتاب تاريخ في المساء.": ["الكتاب", "التاريخ"],
        "أختي تعمل بالمستشفى منذ سنة.": ["مستشفى", "أين تعمل أختي؟"],
        "أشرب القهوة كل صباح.": ["قهوة"],
        "سافرنا إلى البحر في الصيف.": ["بحر"],
    },
    "hebrew": {
        "קניתי את המכונית החדשה אתמול.": ["מכונית"],
        "יש לי כלב קטן ולבן.": ["הכלב"],
        "אחותי גרה בירושלים כבר שנה.": ["ירושלים"],
        "אני שותה קפה כל בוקר.": ["הקפה", "בקפה"],
        "נסענו לים והילדים שחו.": ["ילדים"],
    },
    "russian": {
        "Вчера я гулял с собакой в парке.": ["собака", "Где я гулял с собакой?"],
        "Моя сестра живёт в Москве.": ["Москва", "Где живет моя сестра?", "сестрой"],
        "Мы купили новую машину.": ["машина", "новые машины"],
        "Я читаю книгу об истории.": ["книги", "история"],
        "По утрам я пью зелёный чай.": ["зеленого чая"],
    },
    "european": {
        "Estuvimos hablando de las canciones que cantaba mi abuela.": ["canción", "cantar"],
        "Wir haben uns gestern mit den Kindern drei Häuser angesehen.": ["Haus", "Kinder"],
        "Nous avons vu des chevaux dans les champs hier soir.": ["cheval"],
        "The train was late again this morning.": [],
    },
}
NEVER_RAISED = {
    "russian": ["Какой у меня пароль от банка?", "Кто выиграл чемпионат по футболу?", "квантовая физика", "налоги"],
    "arabic": ["ما هي كلمة مرور البنك؟", "من فاز ببطولة كرة القدم؟", "فيزياء الكم", "الضرائب"],
    "hebrew": ["מה הסיסמה של הבנק?", "מי ניצח באליפות הכדורגל?"],
    "chinese": ["我的银行密码是什么？", "量子物理"],
}


class NoClaims:
    """So that no message supersedes its near twin."""

    def extract(self, turns):
        return [Analysis() for _ in turns]

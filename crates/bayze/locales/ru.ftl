### Russian. Model-written.

## What a workflow does. Agents read these too, in English

hint-cascade = Отвечает дешёвая модель, а более сильная — только если ответы первой расходятся. Для вопросов с одним коротким верным ответом.
hint-mixture = Отвечают несколько моделей, а ещё одна объединяет их ответы.
hint-review = Черновик проверяется и при необходимости дорабатывается. Для текстов, где нельзя ошибиться.
hint-waterfall = Модели работают по очереди: каждая улучшает ответ предыдущей или заменяет её.
hint-one-model = Отвечает одна модель. Быстрее и дешевле всего.
hint-debate = Две модели спорят, третья решает. Для сравнения двух вариантов.
hint-vote = Из нескольких ответов побеждает самый частый. Для вопросов с одним коротким верным ответом.
hint-parallel = Отвечают несколько моделей, и вы получаете все ответы для сравнения.
hint-judge = Отвечают несколько моделей, а судья выбирает лучший ответ.
hint-panel = Отвечают несколько моделей, а коллегия судей выбирает лучший ответ.

## Notes on a step, in the drawing of a workflow

note-samples =
    { $count ->
        [one] { $count } ответ
        [few] { $count } ответа
       *[many] { $count } ответов
    }
note-searches = ищет в интернете
note-if-disagreed = при сбое или расхождении
note-rules = решает; раундов возражений: { $rounds }
note-merges = объединяет ответы
note-picks = выбирает один
note-if-tie = при ничьей
note-if-failed = при неудаче
note-if-told-to-revise = если нужна доработка
note-gate = принять или доработать
note-if-revisions-run-out = если доработки исчерпаны

## Words that other messages take as arguments

status =
    { $status ->
        [awaiting_approval] ждёт одобрения
        [timed_out] время вышло
        [budget_exceeded] бюджет превышен
        [running] выполняется
        [queued] в очереди
        [succeeded] выполнен
        [failed] ошибка
        [cancelled] отменён
        [skipped] пропущен
       *[other] { $status }
    }
error-kind =
    { $kind ->
        [insufficient_balance] недостаточно средств
        [rate_limit] лимит запросов
        [content_blocked] содержимое заблокировано
        [invalid_request] неверный запрос
        [provider_unavailable] провайдер недоступен
        [auth] сбой авторизации
        [timeout] время вышло
        [incomplete] неполный ответ
        [network] сбой сети
        [unknown] причина неизвестна
       *[other] { $kind }
    }
verdict =
    { $verdict ->
        [accept] принять
        [revise] доработать
       *[other] { $verdict }
    }
at-most = не более { $amount }
milliseconds = { $count } мс
seconds = { $whole },{ $tenths } с
minutes-and-seconds = { $minutes } мин { $seconds } с
at-least = ≥ { $duration }
failed-because = { $status }: { $kind }

## The frame of a page, and signing in

unavailable = Сейчас это сделать нельзя
workflows = Сценарии
playground = Песочница
runs = Запуски
spend = Расходы
providers = Провайдеры
sign-in = Войти
closed = Панель закрыта
closed-advice = Задайте MCPD_TOKEN, запустите сервер и войдите с этим токеном.
sign-out = Выйти
that-not-this-servers = Это не токен этого сервера.
token = Токен
token-variables = MCPD_TOKEN или BAYZE_SERVE_TOKEN

## Workflows and providers

limit-time = не дольше { $duration }
limit-budget = бюджет { $amount }
limit-approval = одобрение при сумме от { $amount }
price = ввод { $input }, вывод { $output }
price-unknown = неизвестна
try-workflow = Опробовать { $workflow }
mcp-address = Адрес MCP: `{ $url }`. Версия { $version }.
try = Опробовать
use-workflow-as-model = Сценарий в роли модели
variable-is-set = { $variable } задана
needs-no-key = ключ не нужен
model = Модель
price-for-million-tokens = Цена за миллион токенов

## Runs

cause-cancelled = Запуск отменён.
cause-timed-out = Время вышло.
cause-interrupted = Процесс завершился раньше, чем запуск.
cause-review-failed = Проверка не пройдена.
cause-invalid-json = Ответ не соответствует запрошенной схеме.
cause-missing-input = Шаг не получил текст, с которым работает.
cause-pending-approval = Запрошено одобрение человека. Получив его, инициатор повторяет запуск. Ничего не потрачено.
cause-nobody-asked = Требовалось одобрение человека, но спросить было некого. Запустите рядом DecisionPing или задайте DECISIONPING_URL. Ничего не потрачено.
cause-approval-denied = Запуск не одобрен. Ничего не потрачено.
cause-overloaded = В запуске отказано: все места для выполнения и в очереди были заняты.
ended-as = Причина завершения: { $reason }.
step-failed = Ошибка на шаге { $name }: { $error }
step-failed-as = Ошибка на шаге { $name }: { $kind }.
step-ended-as = Шаг { $name }: { $status }.
no-such-run = Такого запуска нет
no-such-run-advice = Запись о запуске хранится 7 дней или столько, сколько указано в runs.keep_records_days.
column-status = Статус
any = Любой
workflow-or-tool = Сценарий или инструмент (точное имя)
caller = Инициатор
domain = Домен
filter = Найти
no-run-matches = Подходящих запусков нет
show-all-runs = Показать все запуски
no-runs-yet = Запусков пока нет
start-one-in-playground = Запустите сценарий в песочнице, по MCP или через API.
column-run = Запуск
began = Начало
took = Длился
column-cost = Стоимость
pages = Страницы
newest = Новые
older = Ранее
cost = стоимость { $amount }
run-by = Инициатор: { $caller }, домен: { $domain }.
run-by-local-user = Инициатор: локальный пользователь, домен: { $domain }.
began-at = Начало:
has-taken = Длится уже { $duration }. Страница обновляется сама.
it-took = Длился { $duration }.
cancel = Отменить
it-starts-once-person = Запуск начнётся, когда его одобрит человек.
open-question-in-inbox = Открыть вопрос во «Входящих»
steps = Шаги
worst-case-hint = «Не более» — наибольшая возможная стоимость вызова. Учтена она, потому что провайдер не сообщил, сколько списал.
record-holds-no-input = Ввод и вывод в записи не хранятся.

## The playground, and what a run wrote

asked-run-again = У человека запрошено одобрение этого запуска. Когда оно будет получено, снова нажмите «Запустить».
step-heading = { $name }: { $status }
asked-for-cost = Запуск может стоить до { $amount }, поэтому запрошено одобрение человека. Он начнётся сразу после одобрения.
asked-for-unknown-cost = Стоимость запуска неизвестна, поэтому запрошено одобрение человека. Он начнётся сразу после одобрения.
script-not-cancelled = Не удалось отменить: { $cause }.
script-no-result = Результата нет: { $cause }.
script-signed-out = сеанс завершён; войдите в другой вкладке и повторите
script-server-answered = сервер ответил { $status }
script-connection-closed = соединение закрылось
workflow = Сценарий
input = Ввод
run-button = Запустить
it-real-run-costs = Это настоящий запуск, и стоит он как обычно.
run-goes-on-if = Если вы уйдёте, запуск продолжится.
its-page-will-have = Результат будет на его странице.
overlap = Совпадение формулировок: { $agreement } из 1
result = Результат
this-runs-page = Страница запуска
judge-picked = Выбор модели { $model }: { $step }.
verdict-on-this = Вердикт по этому тексту: { $verdict }.
verdict-on-draft = Вердикт по прежнему черновику: { $verdict }.
cited-by = Источник шага { $step }: { $url }
judged-as = для судьи — { $label }
answer = Ответ
what-it-had-written = Что уже было написано
cut-short = оборван
not-reviewed = не проверен
votes = Голоса.
votes-for = { $count } за
as-it-was-written = Исходный текст
winner = победитель
its-text-one-above = Его текст приведён выше.
on-the-way = Промежуточные шаги
unfinished = не завершён

## Spend

other-models = другие модели
not-counted = Расходы не учитываются
not-counted-because = Программа, в которую встроен Bayze, не дала ему базу данных запусков.
by-model = По моделям
by-caller = По инициаторам
by-domain = По доменам
used-of-limit = { $used } из { $limit }
everyone = Все
spend-total = Расходы: { $amount }
period-days =
    { $count ->
        [one] { $count } день
        [few] { $count } дня
       *[many] { $count } дней
    }
today = Сегодня
todays-budgets = Бюджеты на сегодня
they-reset-at-00 = Отсчёт начинается заново в 00:00 UTC.
by-day = По дням
each-models-day-as = Таблица по дням и моделям
day = День
calls = Вызовы
spent = Потрачено
compared = Сравнение
spend-hint = По ценам из настроек, сутки — по UTC. Если вызов ещё идёт или счёт за него неизвестен, берётся наибольшая возможная стоимость. Модель с неизвестной ценой считается бесплатной.

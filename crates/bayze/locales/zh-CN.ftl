### Simplified Chinese. Model-written.

## What a workflow does. Agents read these too, in English

hint-cascade = 先由低价模型回答，仅当其多次采样不一致时才改用更强的模型。适合只有一个简短正确答案的问题。
hint-mixture = 多个模型分别回答，再由另一个模型合并成一个答案。
hint-review = 草稿经过审阅，必要时再修改。适合不容有错的文本。
hint-waterfall = 多个模型依次上场，每个都改进或接替前一个。
hint-one-model = 由一个模型回答。最快，也最便宜。
hint-debate = 两个模型辩论，第三个裁决。适合权衡两种方案。
hint-vote = 采样多个答案，出现最多的胜出。适合只有一个简短正确答案的问题。
hint-parallel = 多个模型分别回答，所有答案都交给你比较。
hint-judge = 多个模型分别回答，由一位评委选出最佳答案。
hint-panel = 多个模型分别回答，由评委团选出最佳答案。

## Notes on a step, in the drawing of a workflow

note-samples = 采样 { $count } 次
note-searches = 联网搜索
note-if-disagreed = 上一步失败或不一致时
note-rules = 裁决；反驳轮数：{ $rounds }
note-merges = 合并答案
note-picks = 选出一个
note-if-tie = 平票时
note-if-failed = 上一步失败时
note-if-told-to-revise = 被要求修改时
note-gate = 采纳或要求修改
note-if-revisions-run-out = 修改次数用尽时

## Words that other messages take as arguments

status =
    { $status ->
        [awaiting_approval] 等待批准
        [timed_out] 已超时
        [budget_exceeded] 超出预算
        [running] 运行中
        [queued] 排队中
        [succeeded] 成功
        [failed] 失败
        [cancelled] 已取消
        [skipped] 已跳过
       *[other] { $status }
    }
error-kind =
    { $kind ->
        [insufficient_balance] 余额不足
        [rate_limit] 触发限流
        [content_blocked] 内容被拦截
        [invalid_request] 请求无效
        [provider_unavailable] 提供商不可用
        [auth] 认证失败
        [timeout] 超时
        [incomplete] 响应不完整
        [network] 网络错误
        [unknown] 未知错误
       *[other] { $kind }
    }
verdict =
    { $verdict ->
        [accept] 采纳
        [revise] 需修改
       *[other] { $verdict }
    }
at-most = 最多 { $amount }
milliseconds = { $count } 毫秒
seconds = { $whole }.{ $tenths } 秒
minutes-and-seconds = { $minutes } 分 { $seconds } 秒
at-least = ≥ { $duration }
failed-because = { $status }：{ $kind }

## The frame of a page, and signing in

unavailable = 暂时无法执行此操作
workflows = 工作流
playground = 试验场
runs = 运行记录
spend = 支出
providers = 提供商
sign-in = 登录
closed = 控制台未开放
closed-advice = 请设置 MCPD_TOKEN 后启动服务器，再用它登录。
sign-out = 退出登录
that-not-this-servers = 这不是此服务器的令牌。
token = 令牌
token-variables = MCPD_TOKEN 或 BAYZE_SERVE_TOKEN

## Workflows and providers

limit-time = 最长 { $duration }
limit-budget = 预算 { $amount }
limit-approval = 达到 { $amount } 需经批准
price = 输入 { $input }，输出 { $output }
price-unknown = 未知
try-workflow = 试用 { $workflow }
mcp-address = MCP 地址为 `{ $url }`。版本 { $version }。
try = 试用
use-workflow-as-model = 将工作流当作模型使用
variable-is-set = 已设置 { $variable }
needs-no-key = 无需密钥
model = 模型
price-for-million-tokens = 每百万 token 价格

## Runs

cause-cancelled = 运行已取消。
cause-timed-out = 运行已超时。
cause-interrupted = 运行尚未完成，所在进程就已退出。
cause-review-failed = 审阅不合格。
cause-invalid-json = 答案不符合所要求的 schema。
cause-missing-input = 某个步骤缺少要处理的文本。
cause-pending-approval = 此运行已请求人工批准，获批后由调用方重新发起。未产生费用。
cause-nobody-asked = 此运行需要人工批准，但无人可问。请同时运行 DecisionPing，或设置 DECISIONPING_URL。未产生费用。
cause-approval-denied = 此运行未获批准。未产生费用。
cause-overloaded = 运行和排队的名额均已占满，此运行未被受理。
ended-as = 结束原因：{ $reason }。
step-failed = 步骤 { $name } 失败：{ $error }
step-failed-as = 步骤 { $name } 失败：{ $kind }。
step-ended-as = 步骤 { $name }：{ $status }。
no-such-run = 找不到该运行
no-such-run-advice = 运行记录保留 7 天，或以 runs.keep_records_days 的设置为准。
column-status = 状态
any = 不限
workflow-or-tool = 工作流或工具（完整名称）
caller = 调用方
domain = 功能域
filter = 筛选
no-run-matches = 没有符合条件的运行
show-all-runs = 显示全部运行
no-runs-yet = 暂无运行记录
start-one-in-playground = 可在试验场中发起运行，也可使用 MCP 或 API 发起。
column-run = 运行
began = 开始时间
took = 耗时
column-cost = 费用
pages = 分页
newest = 最新
older = 更早
cost = 费用：{ $amount }
run-by = 由 { $caller } 在 { $domain } 中运行。
run-by-local-user = 由本地用户在 { $domain } 中运行。
began-at = 开始于
has-taken = 目前已耗时 { $duration }。本页会自动刷新。
it-took = 耗时 { $duration }。
cancel = 取消
it-starts-once-person = 有人批准后才会开始运行。
open-question-in-inbox = 在收件箱中打开该问题
steps = 步骤
worst-case-hint = “最多”是一次调用可能产生的最高费用。提供商未告知实际费用，因此按此计算。
record-holds-no-input = 记录中不保存输入和输出。

## The playground, and what a run wrote

asked-run-again = 已请求人工批准此运行。获批后，请再按一次“运行”。
step-heading = { $name }：{ $status }
asked-for-cost = 此运行的费用最高可达 { $amount }，因此已请求人工批准。获批后会立即开始。
asked-for-unknown-cost = 此运行的费用无法预估，因此已请求人工批准。获批后会立即开始。
script-not-cancelled = 未能取消：{ $cause }。
script-no-result = 没有结果：{ $cause }。
script-signed-out = 你已退出登录，请在另一个标签页登录后重试
script-server-answered = 服务器返回了 { $status }
script-connection-closed = 连接已断开
workflow = 工作流
input = 输入
run-button = 运行
it-real-run-costs = 这是真实的运行，会照常产生费用。
run-goes-on-if = 离开本页后，运行仍会继续。
its-page-will-have = 届时可在运行详情页查看结果。
overlap = 措辞重合度：{ $agreement }（最高为 1）
result = 结果
this-runs-page = 运行详情页
judge-picked = { $model } 选择了 { $step }。
verdict-on-this = 对此文本的审阅结论：{ $verdict }。
verdict-on-draft = 对先前草稿的审阅结论：{ $verdict }。
cited-by = { $step } 引用了：{ $url }
judged-as = 评选时标为 { $label }
answer = 答案
what-it-had-written = 已写出的内容
cut-short = 被截断
not-reviewed = 未经审阅
votes = 投票结果：
votes-for = { $count } 票：
as-it-was-written = 原始文本
winner = 胜出
its-text-one-above = 其内容即上方的文本。
on-the-way = 中间过程
unfinished = 未完成

## Spend

other-models = 其他模型
not-counted = 未统计支出
not-counted-because = 嵌入 Bayze 的程序没有为它提供运行记录数据库。
by-model = 按模型
by-caller = 按调用方
by-domain = 按功能域
used-of-limit = 已用 { $used }，限额 { $limit }
everyone = 所有人
spend-total = 支出：{ $amount }
period-days = { $count } 天
today = 今天
todays-budgets = 今日预算
they-reset-at-00 = 预算在每天 00:00 UTC 重置。
by-day = 按日期
each-models-day-as = 各模型每日明细表
day = 日期
calls = 调用次数
spent = 支出
compared = 对比
spend-hint = 按配置的价格计算，以 UTC 日期划分。正在进行或实际费用未知的调用，按可能产生的最高费用计算。价格未知的模型按零计算。

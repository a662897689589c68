-- For wrk. Arguments: a body (empty for GET), the text of a good reply, and how many requests are stored.
-- In the body, @CALL becomes the call's number and @STORED that of a stored request, at random.

local threads = {}
good, bad, calls = 0, 0, 0

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  body, expected, stored = arguments[1], arguments[2], math.max(1, tonumber(arguments[3]))
  math.randomseed(os.time())
end

function request()
  if body == "" then return wrk.format() end
  calls = calls + 1
  local filled = body:gsub("@CALL", calls):gsub("@STORED", string.format("%012d", math.random(stored)))
  return wrk.format("POST", nil, nil, filled)
end

function response(status, _, reply)
  if status == 200 and reply:find(expected, 1, true) then
    good = good + 1
  else
    if bad == 0 then print(status, reply) end
    bad = bad + 1
  end
end

function done(summary)
  print(string.format("counted [%d, %d, %d]", threads[1]:get("good"), threads[1]:get("bad"), summary.duration))
end

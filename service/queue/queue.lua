-- One lane of the work queue. Requests wait in lines, one line for each session. A line is held by
-- one worker at a time, so its requests run in order, and lines take turns, so none starves another.
-- Each `call` is a measurable share of a frame's cost. Times are in microseconds.
--
-- inbox:LINE   list        the ids of the line's requests; the first stays until it is finished
-- request:ID   string      the request itself, written by the sender
-- ready        sorted set  lines that wait for a worker, by the time since when
-- idle         sorted set  workers that wait for a line; empty unless `ready` is
-- holding      hash        the line of each busy worker
-- leases       sorted set  workers, idle and busy ones included, by the time at which they are dead
-- deaths:LINE:WHAT string  how many workers died on a request. WHAT is its id from any '/' on, which
--                          stays the same when a client gives up and sends it again
-- home:LINE    string      the worker that had the line last, and has its session loaded
-- tasks:WORKER stream      wakes an idle worker with its next request
-- hand:WORKER  string      a copy of that request. A script would be slow to return it, and under
--                          this name the worker can ask for it in the same round trip
local lane, call = KEYS[1], redis.call
local ready, idle, holding = lane .. 'ready', lane .. 'idle', lane .. 'holding'
local leases = lane .. 'leases'
local HOME_SECONDS, DEATHS_SECONDS, LOOK_AHEAD = '600', '3600', '31'

local function inbox(line) return lane .. 'inbox:' .. line end
local function home(line) return lane .. 'home:' .. line end
local function tasks(worker) return lane .. 'tasks:' .. worker end
local function hand(worker) return lane .. 'hand:' .. worker end
local function request(id) return lane .. 'request:' .. id end
local function deaths(line, id) return lane .. 'deaths:' .. line .. ':' .. (id:match('/.*') or id) end

local function now()
  local time = call('TIME')
  return time[1] * 1e6 + time[2]
end

local function assign(worker, line)
  call('HSET', holding, worker, line)
  local warm = call('SET', home(line), worker, 'EX', HOME_SECONDS, 'GET') == worker
  local id = call('LINDEX', inbox(line), '0')
  local died = call('GET', deaths(line, id)) or '0'
  call('COPY', request(id), hand(worker), 'REPLACE')
  return id .. ' ' .. line .. ' ' .. died .. (warm and ' 1' or ' 0')
end

local function offer(line, since)
  if call('EXISTS', idle) == 0 then return call('ZADD', ready, since or now(), line) end
  local worker = call('GET', home(line))
  if not worker or call('ZREM', idle, worker) == 0 then worker = call('ZPOPMIN', idle)[1] end
  call('XADD', tasks(worker), '*', 'task', assign(worker, line))
end

-- The longest-waiting line. One that another worker has loaded is left for it, if a line that
-- came at most `patience` later will do.
local function choose(worker, patience)
  local waiting = call('ZRANGE', ready, '0', LOOK_AHEAD)
  for i, line in ipairs(waiting) do
    local last = call('GET', home(line))
    if not last or last == worker or not call('ZSCORE', leases, last) then
      if i == 1 or call('ZSCORE', ready, line) - call('ZSCORE', ready, waiting[1]) <= patience then
        return line
      end
      break
    end
  end
  return waiting[1]
end

local function dismiss(worker, died)
  local line = call('HGET', holding, worker)
  call('ZREM', leases, worker)
  call('ZREM', idle, worker)
  call('HDEL', holding, worker)
  call('DEL', tasks(worker), hand(worker))
  if line and died then
    local count = deaths(line, call('LINDEX', inbox(line), 0))
    call('INCR', count)
    call('EXPIRE', count, DEATHS_SECONDS)
  end
  return line
end

local function end_turn(worker, line, finished)
  local id = finished and call('LPOP', inbox(line)) or call('LINDEX', inbox(line), '0')
  if finished and call('DEL', request(id)) == 0 then
    call('DEL', tasks(worker)) -- It was withdrawn, so it has not shown itself to be harmless.
  else
    call('DEL', tasks(worker), deaths(line, id))
  end
  if call('EXISTS', inbox(line)) == 1 then call('ZADD', ready, now(), line) end
end

local operations = {}

-- Submitting a request that is queued changes nothing.
function operations.submit(line, id)
  local length = call('RPUSH', inbox(line), id)
  if length == 1 then
    offer(line)
  elseif call('LPOS', inbox(line), id) < length - 1 then
    call('RPOP', inbox(line))
  end
end

-- A request that a worker holds stays in its line, for that worker to finish.
function operations.withdraw(line, id)
  call('DEL', request(id))
  if call('LINDEX', inbox(line), 0) == id and not call('ZSCORE', ready, line) then return end
  call('LREM', inbox(line), 1, id)
  if call('EXISTS', inbox(line)) == 0 then call('ZREM', ready, line) end
end

-- Returns the worker's request. With a `turn`, that is the next one: the worker has 'finished' the
-- one that it holds, or leaves it 'unfinished' for its line's next turn.
function operations.next(worker, lease, patience, turn, channel, reply)
  if reply then call('PUBLISH', channel, reply) end
  local line = call('HGET', holding, worker)
  if not line then
    call('ZADD', leases, now() + lease, worker)
  elseif turn then
    end_turn(worker, line, turn == 'finished')
    line = nil
  else
    call('DEL', tasks(worker))
  end
  line = line or choose(worker, tonumber(patience))
  if line then
    call('ZREM', ready, line)
    return assign(worker, line)
  end
  call('HDEL', holding, worker)
  call('ZADD', idle, 'NX', now(), worker)
end

-- Renews the worker's lease, and hands on the lines of those whose leases have run out.
function operations.beat(worker, lease)
  local time, orphans = now(), {}
  call('ZADD', leases, time + lease, worker)
  -- Workers that died together expire one by one. A line must not pass from each to the next,
  -- or its request would be blamed for all their deaths.
  for _, late in ipairs(call('ZRANGEBYSCORE', leases, '-inf', time + lease / 2)) do
    call('ZREM', idle, late)
    if tonumber(call('ZSCORE', leases, late)) <= time then
      orphans[#orphans + 1] = dismiss(late, true) or nil
    end
  end
  for _, line in ipairs(orphans) do offer(line, 0) end
end

function operations.leave(worker)
  local line = dismiss(worker, false)
  if line then offer(line, 0) end
end

function operations.workers()
  return call('ZCOUNT', leases, now(), '+inf')
end

function operations.measure()
  local waiting, held, requests = call('ZRANGE', ready, 0, -1), call('HVALS', holding), 0
  for _, lines in ipairs({waiting, held}) do
    for _, line in ipairs(lines) do requests = requests + call('LLEN', inbox(line)) end
  end
  return {requests, #waiting + #held, operations.workers(), #held}
end

return operations[ARGV[1]](unpack(ARGV, 2))

-- One work queue. Requests wait in groups, one for each session, as in SQS's message groups. One
-- worker at a time holds a group, so its requests run in order. Groups are served round-robin, so
-- none starves another. Each `call` is a measurable share of a frame's cost. Times are microseconds.
--
-- inbox:GROUP  list        the ids of the group's requests; the first stays until it is finished
-- request:ID   string      the request itself, written by the sender
-- ready        sorted set  groups that wait for a worker, by the time since when
-- idle         sorted set  workers that wait for a group, by the time since when
-- holding      hash        the group of each busy worker
-- leases       sorted set  workers, idle and busy ones included, by the time at which they are dead
-- deaths:GROUP:WHAT string  how many workers died on a request. WHAT is its id from any '/' on, which
--                          stays the same when a client gives up and sends it again
-- home:GROUP   string      the worker that had the group last, and has its session loaded
-- tasks:WORKER stream      wakes an idle worker with its next request
-- hand:WORKER  string      a copy of that request. A script would be slow to return it, and under
--                          this name the worker can ask for it in the same round trip
-- snapshot:GROUP, result:GROUP  strings  the group's latest frame and the reply to it, for a while
local queue, call = KEYS[1], redis.call
local ready, idle, holding = queue .. 'ready', queue .. 'idle', queue .. 'holding'
local leases = queue .. 'leases'
local HOME_SECONDS, DEATHS_SECONDS, LOOK_AHEAD = '600', '3600', '31'

local function inbox(group) return queue .. 'inbox:' .. group end
local function home(group) return queue .. 'home:' .. group end
local function tasks(worker) return queue .. 'tasks:' .. worker end
local function hand(worker) return queue .. 'hand:' .. worker end
local function request(id) return queue .. 'request:' .. id end
local function deaths(group, id) return queue .. 'deaths:' .. group .. ':' .. (id:match('/.*') or id) end

local function now()
  local time = call('TIME')
  return time[1] * 1e6 + time[2]
end

local function assign(worker, group)
  call('HSET', holding, worker, group)
  local warm = call('SET', home(group), worker, 'EX', HOME_SECONDS, 'GET') == worker
  local id = call('LINDEX', inbox(group), '0')
  local died = call('GET', deaths(group, id)) or '0'
  call('COPY', request(id), hand(worker), 'REPLACE')
  return id .. ' ' .. group .. ' ' .. died .. (warm and ' 1' or ' 0')
end

local function wake(worker, group)
  call('XADD', tasks(worker), '*', 'task', assign(worker, group))
end

-- The longest-waiting member of `ready` or `idle`, and the time since when it waits.
local function oldest(set)
  local first = call('ZRANGE', set, '0', '0', 'WITHSCORES')
  return first[1], tonumber(first[2])
end

-- A clock that has stepped back ends the wait too.
local function is_over(patience, since, time) return math.abs(time - since) >= tonumber(patience) end

-- Loading a session costs as much as a frame or two, so a group waits for its busy home, although
-- another worker is idle, until the group or that worker has waited for `patience`.
local function balance(patience, time)
  while true do
    local worker, idle_since = oldest(idle)
    if not worker then return end
    local group, ready_since = oldest(ready)
    if not group or not is_over(patience, math.min(idle_since, ready_since), time) then return end
    call('ZREM', idle, worker)
    call('ZREM', ready, group)
    wake(worker, group)
  end
end

local function offer(group, patience, since)
  local worker = call('GET', home(group))
  if worker and call('ZREM', idle, worker) == 1 then return wake(worker, group) end
  local time = now()
  call('ZADD', ready, since or time, group)
  balance(worker and patience or 0, time)
end

-- The longest-waiting group. One that another worker has loaded is left for it, if a group that
-- came at most `affinity` later will do, or if it has not yet waited for `patience`.
local function choose(worker, affinity, patience)
  local waiting = call('ZRANGE', ready, '0', LOOK_AHEAD)
  if #waiting == 0 then return end
  local function since(group) return call('ZSCORE', ready, group) end
  for i, group in ipairs(waiting) do
    local last = call('GET', home(group))
    if not last or last == worker or not call('ZSCORE', leases, last) then
      return (i == 1 or since(group) - since(waiting[1]) <= affinity) and group or waiting[1]
    end
  end
  if is_over(patience, since(waiting[1]), now()) then return waiting[1] end
end

local function dismiss(worker, died)
  local group = call('HGET', holding, worker)
  call('ZREM', leases, worker)
  call('ZREM', idle, worker)
  call('HDEL', holding, worker)
  call('DEL', tasks(worker), hand(worker))
  if group and died then
    local count = deaths(group, call('LINDEX', inbox(group), 0))
    call('INCR', count)
    call('EXPIRE', count, DEATHS_SECONDS)
  end
  return group
end

local function release(worker, group, finished)
  local id = finished and call('LPOP', inbox(group)) or call('LINDEX', inbox(group), '0')
  if finished and call('DEL', request(id)) == 0 then
    call('DEL', tasks(worker)) -- It was withdrawn, so it has not shown itself to be harmless.
  else
    call('DEL', tasks(worker), deaths(group, id))
  end
  if call('EXISTS', inbox(group)) == 1 then call('ZADD', ready, now(), group) end
end

-- The frame is in Redis already, so keeping it costs the worker no transfer.
local function keep_snapshot(group, reply, seconds)
  local snapshot = queue .. 'snapshot:' .. group
  if call('COPY', request(call('LINDEX', inbox(group), '0')), snapshot, 'REPLACE') == 1 then
    call('EXPIRE', snapshot, seconds)
    call('SET', queue .. 'result:' .. group, reply, 'EX', seconds)
  end
end

local operations = {}

-- Submitting a request that is queued changes nothing.
function operations.submit(group, id, patience)
  local length = call('RPUSH', inbox(group), id)
  if length == 1 then
    offer(group, patience)
  elseif call('LPOS', inbox(group), id) < length - 1 then
    call('RPOP', inbox(group))
  end
end

-- A request that a worker holds stays in its group, for that worker to finish.
function operations.withdraw(group, id)
  call('DEL', request(id))
  if call('LINDEX', inbox(group), 0) == id and not call('ZSCORE', ready, group) then return end
  call('LREM', inbox(group), 1, id)
  if call('EXISTS', inbox(group)) == 0 then call('ZREM', ready, group) end
end

-- Returns the worker's request. With an `outcome`, that is the next one: the worker has 'finished'
-- the one that it holds, or leaves it 'unfinished' at the head of its group.
function operations.next(worker, lease, affinity, patience, outcome, channel, reply, snapshot_seconds)
  if reply then call('PUBLISH', channel, reply) end
  local group = call('HGET', holding, worker)
  local was_idle = not group
  if was_idle then
    call('ZADD', leases, now() + lease, worker)
  elseif outcome then
    if snapshot_seconds then keep_snapshot(group, reply, snapshot_seconds) end
    release(worker, group, outcome == 'finished')
    group = nil
  else
    call('DEL', tasks(worker))
  end
  group = group or choose(worker, tonumber(affinity), patience)
  if group then
    if was_idle then call('ZREM', idle, worker) end
    call('ZREM', ready, group)
    return assign(worker, group)
  end
  call('HDEL', holding, worker)
  call('ZADD', idle, 'NX', now(), worker)
end

-- Renews the worker's lease, and hands on the groups of those whose leases have run out.
function operations.beat(worker, lease, extension, patience)
  local time, orphans = now(), {}
  call('ZADD', leases, time + lease + extension, worker)
  -- Workers that died together expire one by one. A group must not pass from each to the next,
  -- or its request would be blamed for all their deaths.
  for _, late in ipairs(call('ZRANGEBYSCORE', leases, '-inf', time + lease / 2)) do
    call('ZREM', idle, late)
    if tonumber(call('ZSCORE', leases, late)) <= time then
      orphans[#orphans + 1] = dismiss(late, true) or nil
    end
  end
  for _, group in ipairs(orphans) do offer(group, 0, 0) end
  balance(patience, time)
end

function operations.leave(worker)
  local group = dismiss(worker, false)
  if group then offer(group, 0, 0) end
end

function operations.workers()
  return call('ZCOUNT', leases, now(), '+inf')
end

function operations.measure()
  local waiting, held, requests = call('ZRANGE', ready, 0, -1), call('HVALS', holding), 0
  for _, groups in ipairs({waiting, held}) do
    for _, group in ipairs(groups) do requests = requests + call('LLEN', inbox(group)) end
  end
  return {requests, #waiting + #held, operations.workers(), #held}
end

return operations[ARGV[1]](unpack(ARGV, 2))

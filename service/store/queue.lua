-- One lane of the work queue. Requests wait in lines, one line for each session. A line is held by
-- one worker at a time, so its requests run in order, and lines take turns, so none starves another.
--
-- inbox:LINE   list        the ids of the line's requests; the first stays until it is finished
-- request:ID   string      the request itself, written by the sender
-- ready        sorted set  lines that wait for a worker, by the time since when
-- idle         sorted set  workers that wait for a line; empty unless `ready` is
-- holding      hash        the line of each busy worker
-- leases       sorted set  workers, by the time at which they count as dead
-- deaths       hash        how many workers died on each line's first request
-- home:LINE    string      the worker that had the line last, and has its session loaded
-- tasks:WORKER stream      wakes an idle worker with its next request
-- depth        string      the number of requests in all lines
local lane, call = KEYS[1], redis.call
local ready, idle, holding = lane .. 'ready', lane .. 'idle', lane .. 'holding'
local leases, deaths, depth = lane .. 'leases', lane .. 'deaths', lane .. 'depth'
local time = call('TIME')
local now = time[1] + time[2] / 1e6
local HOME_SECONDS, LOOK_AHEAD = 600, 32

local function inbox(line) return lane .. 'inbox:' .. line end
local function home(line) return lane .. 'home:' .. line end
local function tasks(worker) return lane .. 'tasks:' .. worker end
local function request(id) return lane .. 'request:' .. id end

local function assign(worker, line)
  call('HSET', holding, worker, line)
  local warm = call('SET', home(line), worker, 'EX', HOME_SECONDS, 'GET') == worker
  local id, died = call('LINDEX', inbox(line), 0), call('HGET', deaths, line) or 0
  return table.concat({id, line, died, warm and 1 or 0}, ' ')
end

local function offer(line, since)
  local worker = call('GET', home(line))
  if not worker or call('ZREM', idle, worker) == 0 then worker = call('ZPOPMIN', idle)[1] end
  if worker then
    call('XADD', tasks(worker), '*', 'task', assign(worker, line))
  else
    call('ZADD', ready, since, line)
  end
end

-- The longest-waiting line. One that another worker has loaded is left for it, if a line that
-- came at most `patience` later will do.
local function choose(worker, patience)
  local waiting = call('ZRANGE', ready, 0, LOOK_AHEAD - 1, 'WITHSCORES')
  for i = 1, #waiting, 2 do
    if waiting[i + 1] - waiting[2] > patience then break end
    local last = call('GET', home(waiting[i]))
    if not last or last == worker or not call('ZSCORE', leases, last) then return waiting[i] end
  end
  return waiting[1]
end

local function dismiss(worker, died)
  local line = call('HGET', holding, worker)
  call('ZREM', leases, worker)
  call('ZREM', idle, worker)
  call('HDEL', holding, worker)
  call('DEL', tasks(worker))
  if line and died then call('HINCRBY', deaths, line, 1) end
  return line
end

local operations = {}

-- Returns the number of live workers. A request that is queued already, or that a full Redis
-- refused to store, changes nothing.
function operations.submit(line, id)
  if call('EXISTS', request(id)) == 1 and not call('LPOS', inbox(line), id) then
    call('INCR', depth)
    if call('RPUSH', inbox(line), id) == 1 then offer(line, now) end
  end
  return call('ZCOUNT', leases, now, '+inf')
end

-- A request that a worker holds stays in its line, for that worker to finish.
function operations.withdraw(line, id)
  call('DEL', request(id))
  if call('LINDEX', inbox(line), 0) == id then
    if not call('ZSCORE', ready, line) then return end
    call('HDEL', deaths, line)
  end
  call('DECRBY', depth, call('LREM', inbox(line), 1, id))
  if call('EXISTS', inbox(line)) == 0 then call('ZREM', ready, line) end
end

-- Ends the worker's turn on request `id`, if given, and returns its next request. Safe to repeat.
function operations.next(worker, lease, patience, id, again, channel, reply)
  call('ZADD', leases, now + lease, worker)
  call('DEL', tasks(worker))
  if reply then call('PUBLISH', channel, reply) end
  local line = call('HGET', holding, worker)
  if line and id and call('LINDEX', inbox(line), 0) == id then
    call('HDEL', holding, worker)
    call('HDEL', deaths, line)
    if again == '0' then
      call('LPOP', inbox(line))
      call('DEL', request(id))
      call('DECR', depth)
    end
    if call('EXISTS', inbox(line)) == 1 then call('ZADD', ready, now, line) end
    line = nil
  end
  line = line or choose(worker, tonumber(patience))
  if line then
    call('ZREM', ready, line)
    return assign(worker, line)
  end
  call('ZADD', idle, 'NX', now, worker)
end

-- Renews the worker's lease, and hands on the lines of those whose leases have run out.
function operations.beat(worker, lease)
  call('ZADD', leases, now + lease, worker)
  -- Workers that died together expire one by one. A line must not pass from each to the next,
  -- or its request would be blamed for all their deaths.
  for _, late in ipairs(call('ZRANGEBYSCORE', leases, '-inf', now + lease / 2)) do
    call('ZREM', idle, late)
  end
  local orphans = {}
  for _, dead in ipairs(call('ZRANGEBYSCORE', leases, '-inf', now)) do
    orphans[#orphans + 1] = dismiss(dead, true) or nil
  end
  for _, line in ipairs(orphans) do offer(line, 0) end
end

function operations.leave(worker)
  local line = dismiss(worker, false)
  if line then offer(line, 0) end
end

function operations.measure()
  local lines = call('ZCARD', ready) + call('HLEN', holding)
  local workers = call('ZCOUNT', leases, now, '+inf')
  return {tonumber(call('GET', depth) or 0), lines, workers, call('HLEN', holding)}
end

return operations[ARGV[1]](unpack(ARGV, 2))

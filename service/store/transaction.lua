-- Runs a list of writes if each of a list of reads gives what the caller expects.
-- KEYS: every key that is read or written, so that a cluster runs this only where all of them are.
-- ARGV: the number of reads; for each read its length, its words and the expected reply;
-- then for each write its length and its words.
local at = 2

-- HINCRBYFLOAT in doubles, so that a sum has the very bits that the tracker's own has.
local function add(key, field, amount)
  local sum = tonumber(redis.call('HGET', key, field) or 0) + tonumber(amount)
  redis.call('HSET', key, field, string.format('%.17g', sum))
end

local function run_next()
  local first, last = at + 1, at + tonumber(ARGV[at])
  at = last + 1
  if ARGV[first] == 'HADD' then return add(unpack(ARGV, first + 1, last)) end
  return redis.call(unpack(ARGV, first, last))
end

for _ = 1, tonumber(ARGV[1]) do
  if tostring(run_next() or '') ~= ARGV[at] then return 0 end
  at = at + 1
end
while at <= #ARGV do run_next() end
return 1

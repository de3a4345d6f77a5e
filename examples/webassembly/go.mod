module shout

go 1.20

require testdriver/executor v0.0.0

replace testdriver/executor => ../../executors/go/library

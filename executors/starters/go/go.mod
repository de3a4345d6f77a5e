module executor

go 1.20

require testdriver/executor v0.1.0

replace testdriver/executor => ./library

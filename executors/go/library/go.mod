module testdriver/executor

go 1.20

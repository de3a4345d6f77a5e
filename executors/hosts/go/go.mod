module testdriver/host

go 1.20

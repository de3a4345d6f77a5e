<?xml version='1.0' encoding='utf-8'?>
<testsuites tests="1" failures="0" errors="0" name="testdriver" time="0.021">
<testsuite name="python3 executor.py.shout" tests="1" failures="0" errors="0" skipped="0" timestamp="2026-12-26T10:18:56" time="0.019">
<properties><property name="version" value="shouter 1"/></properties>
<testcase classname="python3 executor.py.shout" name="plain"/>
</testsuite>
</testsuites>

Feature: Outages

  Scenario: The count outlasts a cut link
    Given the next visit is number 1
    When I cut the link to db
    Then a visit cannot be counted
    When I restore the link to db
    Then the next visit is number 2

  Scenario: A slow link delays the request and the reply
    When I slow the link to db by 100 ms
    Then an answer takes at least 200 ms

  Scenario: A Redis that saves nothing starts again from nothing
    When I stop db
    Then a visit cannot be counted
    When I start db
    Then the next visit is number 1

Uses: Web Sockets
Uses: Chorus Context

Feature: chorus-js

  Feature-Start:
    Given I start a web socket server
    And I wait for the web socket clients calculator, echo

  Scenario: pass
    Check it names its host

  Scenario: async
    Check it promises
    And it names its host

  Scenario: fail
    Check it fails
    And it names its host

  Scenario: retry succeeds
    Check it works the third time

  Scenario: retry expires
    Check it never works

  Scenario: context both ways
    Given I create a context variable n with the value 21
    When I double the variable n
    Then the context variable n has the value 42

  Scenario: two clients
    When I add 2 and 3
    And echo ${lastResult} é😀
    And it lists its variables

  Scenario: timeout
    Check it hangs
    And it names its host

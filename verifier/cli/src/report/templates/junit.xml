<?xml version="1.0" encoding="UTF-8"?>
{% set alone = findings | selectattr("stands_alone") | list %}
<testsuites name="negzero">
  <testsuite name="runs" tests="{{ runs | length + gaps | length }}" failures="0" errors="{{ gaps | length }}" skipped="0">
  {% for run in runs %}
    <testcase classname="runs" name="{{ run | xml }}"/>
  {% endfor %}
  {% for gap in gaps %}
    <testcase classname="runs" name="{{ gap | xml }}"><error type="incomplete" message="{{ gap | xml }}"/></testcase>
  {% endfor %}
  </testsuite>
  {% if alone %}
  <testsuite name="findings" tests="{{ alone | length }}" failures="{{ alone | selectattr("fails") | list | length }}" errors="0" skipped="{{ alone | rejectattr("fails") | list | length }}">
  {% for finding in alone %}
    <testcase classname="findings" name="{{ finding.cause | xml }}">
    {% if finding.fails %}
      <failure type="{{ finding.examples[0].verdict }}" message="{{ (finding.examples[0].reason or finding.cause) | xml }}">{{ (finding.command or "") | xml }}

{{ (finding.examples[0].reproducer or "") | xml }}</failure>
    {% else %}
      <skipped message="known: {{ (finding.listed or finding.cause) | xml }}"/>
    {% endif %}
    </testcase>
  {% endfor %}
  </testsuite>
  {% endif %}
  {% for file, suite in suites | items %}
  {% set file = file | xml %}
  <testsuite name="{{ file }}" tests="{{ suite.checks | length }}" failures="{{ suite.failures }}" errors="0" skipped="{{ suite.skipped }}">
  {% for check in suite.checks %}
    <testcase classname="{{ file }}" name="@{{ check.function | xml }}{{ " on " ~ check.cpu | xml if check.cpu }}{{ ", " ~ check.variant | xml if check.variant }}" time="{{ check.millis / 1000 }}">
    {%- if check.fails -%}
      <failure type="{{ check.verdict }}" message="{{ check.note | xml }}">{{ (check.command or "") | xml }}</failure>
    {%- elif check.verdict not in ["proved", "bounded"] -%}
      <skipped message="{{ "known " if check.cause }}{{ check.verdict }}: {{ check.note | xml }}"/>
    {%- endif -%}
    </testcase>
  {% endfor %}
  </testsuite>
  {% endfor %}
</testsuites>

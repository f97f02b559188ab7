<?xml version="1.0" encoding="UTF-8"?>
{% macro rich(tag, content) %}
<{{ tag }} format="html"><text>{{ content }}</text>
{%- for name, data in attached(content).items() %}<file name="{{ name }}" path="/" encoding="base64">{{ data }}</file>{% endfor -%}
</{{ tag }}>
{%- endmacro %}
<quiz>
{% for question, variants in groups %}
  {% set name = "Question %02d" % loop.index %}
  <question type="category">
    {# In a category's name, a slash is doubled. #}
    <category><text>$course$/top/{{ exam.title.strip("/ ").replace("/", "//") }}/{{ name }}</text></category>
  </question>
  {% for variant in variants %}
  <question type="{{ {'number': 'numerical', 'choice': 'multichoice', 'written': 'essay'}[variant.kind] }}">
    <name><text>{{ name }}, variant {{ loop.index }} ({{ question.entry.name }})</text></name>
    {{ rich("questiontext", html.question(variant)) }}
    {{ rich("generalfeedback", html.solution(variant)) }}
    <defaultgrade>{{ variant.worth }}</defaultgrade>
    <hidden>0</hidden>
    {% if variant.kind == "number" %}
      {% for value, why in [(variant.answer, "Right.")] + variant.wrong %}
      {% set low, high = variant.around(value) %}
    <answer fraction="{{ 100 if loop.first else 0 }}">
      <text>{{ ((low + high) / 2) | decimal }}</text>
      <tolerance>{{ ((high - low) / 2) | decimal }}</tolerance>
      {{ rich("feedback", html.text(why)) }}
    </answer>
      {% endfor %}
    <unitgradingtype>0</unitgradingtype>
    <showunits>3</showunits>
    {% elif variant.kind == "choice" %}
    <single>true</single>
    <shuffleanswers>{{ "false" if variant.are_names else "true" }}</shuffleanswers>
    <answernumbering>none</answernumbering>
      {% for text, why in variant.choices %}
    <answer fraction="{{ 0 if why else 100 }}" format="html">
      <text>{{ html.text(text, True) }}</text>
      {{ rich("feedback", html.text(why or "Right.")) }}
    </answer>
      {% endfor %}
    {% else %}
    <responseformat>editor</responseformat>
    <responserequired>1</responserequired>
    <responsefieldlines>10</responsefieldlines>
    <attachments>0</attachments>
    <attachmentsrequired>0</attachmentsrequired>
    {{ rich("graderinfo", html.solution(variant)) }}
    {% endif %}
  </question>
  {% endfor %}
{% endfor %}
</quiz>

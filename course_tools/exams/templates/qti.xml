<?xml version="1.0" encoding="UTF-8"?>
{# QTI 1.2.1, with the metadata by which Canvas knows a question's kind and points. #}
{% macro material(content) %}<material><mattext texttype="text/html">{{ content }}</mattext></material>{% endmacro %}
{% macro field(label, entry) %}<qtimetadatafield><fieldlabel>{{ label }}</fieldlabel><fieldentry>{{ entry }}</fieldentry></qtimetadatafield>{% endmacro %}
{% macro feedback(name, content) %}<itemfeedback ident="{{ name }}"><flow_mat>{{ material(content) }}</flow_mat></itemfeedback>{% endmacro %}
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
<assessment ident="{{ ident }}" title="{{ exam.title }}">
<qtimetadata>{{ field("cc_maxattempts", 1) }}</qtimetadata>
<section ident="root_section">
{% for question, variants in groups %}
{% set number = loop.index %}
<section ident="{{ ident }}-{{ number }}" title="Question {{ number }}">
  <selection_ordering><selection>
    <selection_number>1</selection_number>
    <selection_extension><points_per_item>{{ question.worth }}</points_per_item></selection_extension>
  </selection></selection_ordering>
  {% for variant in variants %}
  <item ident="{{ ident }}-{{ number }}-{{ loop.index }}" title="Question {{ number }}, variant {{ loop.index }}">
    <itemmetadata><qtimetadata>
      {{ field("question_type", {"number": "numerical_question", "choice": "multiple_choice_question", "written": "essay_question"}[variant.kind]) }}
      {{ field("points_possible", variant.worth) }}
    </qtimetadata></itemmetadata>
    <presentation>
      {{ material(html.question(variant)) }}
      {% if variant.kind == "choice" %}
      <response_lid ident="response1" rcardinality="Single"><render_choice>
        {% for text, _ in variant.choices %}
        <response_label ident="choice{{ loop.index }}">{{ material(html.text(text)) }}</response_label>
        {% endfor %}
      </render_choice></response_lid>
      {% else %}
      <response_str ident="response1" rcardinality="Single">
        <render_fib fibtype="{{ 'Decimal' if variant.kind == 'number' else 'String' }}"><response_label ident="answer1" rshuffle="No"/></render_fib>
      </response_str>
      {% endif %}
    </presentation>
    <resprocessing>
      <outcomes><decvar varname="SCORE" vartype="Decimal" minvalue="0" maxvalue="100"/></outcomes>
      <respcondition continue="Yes">
        <conditionvar><other/></conditionvar>
        <displayfeedback feedbacktype="Response" linkrefid="general_fb"/>
      </respcondition>
      {% if variant.kind == "number" %}
      {% set low, high = variant.around(variant.answer) %}
      <respcondition continue="No">
        <conditionvar><vargte respident="response1">{{ low | decimal }}</vargte><varlte respident="response1">{{ high | decimal }}</varlte></conditionvar>
        <setvar varname="SCORE" action="Set">100</setvar>
      </respcondition>
      {% elif variant.kind == "choice" %}
      {% for _, why in variant.choices %}
      {% if why %}
      <respcondition continue="Yes">
        <conditionvar><varequal respident="response1">choice{{ loop.index }}</varequal></conditionvar>
        <displayfeedback feedbacktype="Response" linkrefid="choice{{ loop.index }}_fb"/>
      </respcondition>
      {% endif %}
      {% endfor %}
      <respcondition continue="No">
        <conditionvar><varequal respident="response1">choice{{ variant.order.index(0) + 1 }}</varequal></conditionvar>
        <setvar varname="SCORE" action="Set">100</setvar>
      </respcondition>
      {% endif %}
    </resprocessing>
    {{ feedback("general_fb", html.solution(variant) + slips(variant)) }}
    {% for _, why in (variant.choices if variant.kind == "choice" else []) %}
    {% if why %}
    {{ feedback("choice%d_fb" % loop.index, html.text(why)) }}
    {% endif %}
    {% endfor %}
  </item>
  {% endfor %}
</section>
{% endfor %}
</section>
</assessment>
</questestinterop>

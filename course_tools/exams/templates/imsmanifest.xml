<?xml version="1.0" encoding="UTF-8"?>
<manifest identifier="{{ ident }}-manifest" xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1">
  <metadata><schema>IMS Content</schema><schemaversion>1.1.3</schemaversion></metadata>
  <organizations/>
  <resources>
    <resource identifier="{{ ident }}" type="imsqti_xmlv1p2" href="exam.xml"><file href="exam.xml"/></resource>
    {% for name in pictures %}
    <resource identifier="{{ name }}" type="webcontent" href="images/{{ name }}"><file href="images/{{ name }}"/></resource>
    {% endfor %}
  </resources>
</manifest>

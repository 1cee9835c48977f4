<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS 3 without its type lookup service. Our nodes have no use for it, and a race in it can
     crash a process that discovers many topics at once. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="ag_comm" is_default_profile="true">
    <rtps>
      <propertiesPolicy><properties><property>
        <name>fastdds.type_propagation</name><value>disabled</value>
      </property></properties></propertiesPolicy>
    </rtps>
  </participant>
</profiles>

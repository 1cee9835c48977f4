<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on 127.0.0.1 alone. ROS's own LOCALHOST range still listens on every interface. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      <maxInitialPeersRange>100</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ag_comm" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <!-- A newcomer can miss our greeting, and then waits for this; by default, for 3 s. -->
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
        <!-- An empty unicast locator stands for the usual port, and turns multicast off. -->
        <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
      <!-- See open.xml. -->
      <propertiesPolicy><properties><property>
        <name>fastdds.type_propagation</name><value>disabled</value>
      </property></properties></propertiesPolicy>
    </rtps>
  </participant>
  <data_writer profile_name="ag_comm" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <!-- By default a dropped datagram is resent after 3 s, which is past a slot's deadline. -->
    <times>
      <heartbeat_period><sec>0</sec><nanosec>250000000</nanosec></heartbeat_period>
    </times>
  </data_writer>
</profiles>

# For `rulegen export --field-map`: the example's features under Elastic Common Schema names.
dst_port: destination.port
proto: network.transport
service: network.protocol
src_bytes: source.bytes
dst_bytes: destination.bytes
packets: network.packets

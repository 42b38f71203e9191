package netns

import (
	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/checksum"
	"gvisor.dev/gvisor/pkg/tcpip/header"
)

const (
	maxReplySize = mtu - header.IPv6MinimumSize - header.UDPMinimumSize
	maxQuote     = 512 // of a refused packet, in the ICMP error
	hopLimit     = 64
)

// A packet is a whole IP packet to one host. Only TCP needs state, so the rest is answered here.
type packet struct {
	network        tcpip.NetworkProtocolNumber
	transport      tcpip.TransportProtocolNumber
	src, dst       tcpip.Address
	whole, payload []byte
}

func parsePacket(b []byte) (packet, bool) {
	if ip := header.IPv4(b); ip.IsValid(len(b)) {
		dst := ip.DestinationAddress()
		unicast := !header.IsV4MulticastAddress(dst) && dst != header.IPv4Broadcast
		return packet{header.IPv4ProtocolNumber, ip.TransportProtocol(), ip.SourceAddress(), dst, b, ip.Payload()},
			unicast && !ip.More() && ip.FragmentOffset() == 0
	}
	if ip := header.IPv6(b); ip.IsValid(len(b)) {
		dst := ip.DestinationAddress()
		return packet{header.IPv6ProtocolNumber, ip.TransportProtocol(), ip.SourceAddress(), dst, b, ip.Payload()},
			!header.IsV6MulticastAddress(dst)
	}
	return packet{}, false
}

func (p packet) isUDP() bool {
	return p.transport == header.UDPProtocolNumber && len(p.payload) >= header.UDPMinimumSize
}

func (p packet) isQuery() bool { return p.isUDP() && header.UDP(p.payload).DestinationPort() == 53 }

// deservesRefusal is false for ICMP errors, which must never be answered with another.
func (p packet) deservesRefusal() bool {
	switch {
	case len(p.payload) < header.ICMPv4MinimumSize:
		return false
	case p.transport == header.ICMPv4ProtocolNumber:
		return header.ICMPv4(p.payload).Type() == header.ICMPv4Echo
	case p.transport == header.ICMPv6ProtocolNumber:
		return header.ICMPv6(p.payload).Type() == header.ICMPv6EchoRequest
	}
	return p.isUDP()
}

// refusal returns a "port unreachable", the one error that every socket reports at once.
func (p packet) refusal() []byte {
	message := append(make([]byte, header.ICMPv4MinimumSize), p.whole[:min(len(p.whole), maxQuote)]...)
	if p.network == header.IPv4ProtocolNumber {
		icmp := header.ICMPv4(message)
		icmp.SetType(header.ICMPv4DstUnreachable)
		icmp.SetCode(header.ICMPv4PortUnreachable)
		icmp.SetChecksum(^checksum.Checksum(icmp, 0))
		return p.reply(header.ICMPv4ProtocolNumber, icmp)
	}
	icmp := header.ICMPv6(message)
	icmp.SetType(header.ICMPv6DstUnreachable)
	icmp.SetCode(header.ICMPv6PortUnreachable)
	icmp.SetChecksum(p.checksum(header.ICMPv6ProtocolNumber, icmp))
	return p.reply(header.ICMPv6ProtocolNumber, icmp)
}

// answer returns a datagram that carries data back to the sender of p.
func (p packet) answer(data []byte) []byte {
	query, udp := header.UDP(p.payload), header.UDP(append(make([]byte, header.UDPMinimumSize), data...))
	udp.Encode(
		&header.UDPFields{SrcPort: query.DestinationPort(), DstPort: query.SourcePort(), Length: uint16(len(udp))},
	)
	sum := p.checksum(header.UDPProtocolNumber, udp)
	if sum == 0 {
		sum = 0xffff // zero means "none"
	}
	udp.SetChecksum(sum)
	return p.reply(header.UDPProtocolNumber, udp)
}

func (p packet) checksum(transport tcpip.TransportProtocolNumber, message []byte) uint16 {
	return ^checksum.Checksum(message, header.PseudoHeaderChecksum(transport, p.dst, p.src, uint16(len(message))))
}

// reply puts message in an IP packet that goes the other way.
func (p packet) reply(transport tcpip.TransportProtocolNumber, message []byte) []byte {
	if p.network == header.IPv4ProtocolNumber {
		ip := header.IPv4(append(make([]byte, header.IPv4MinimumSize), message...))
		ip.Encode(&header.IPv4Fields{
			TotalLength: uint16(len(ip)), TTL: hopLimit, Protocol: uint8(transport), SrcAddr: p.dst, DstAddr: p.src,
		})
		ip.SetChecksum(^ip.CalculateChecksum())
		return ip
	}
	ip := header.IPv6(append(make([]byte, header.IPv6MinimumSize), message...))
	ip.Encode(&header.IPv6Fields{
		PayloadLength:     uint16(len(message)),
		HopLimit:          hopLimit,
		TransportProtocol: transport,
		SrcAddr:           p.dst,
		DstAddr:           p.src,
	})
	return ip
}

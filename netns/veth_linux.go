package netns

import (
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// addPair makes both ends in one request. netlink.LinkAdd cannot give the peer an index or flags.
func addPair() error {
	req := nl.NewNetlinkRequest(unix.RTM_NEWLINK, unix.NLM_F_CREATE|unix.NLM_F_EXCL|unix.NLM_F_ACK)
	for _, part := range describeEnd(nearIndex, "eth0", sandboxMAC) {
		req.AddData(part)
	}
	info := nl.NewRtAttr(unix.IFLA_LINKINFO, nil)
	info.AddRtAttr(nl.IFLA_INFO_KIND, []byte("veth"))
	peer := info.AddRtAttr(nl.IFLA_INFO_DATA, nil).AddRtAttr(nl.VETH_INFO_PEER, nil)
	for _, part := range describeEnd(farIndex, "asb0", gatewayMAC) {
		peer.AddChild(part)
	}
	req.AddData(info)
	_, err := req.Execute(unix.NETLINK_ROUTE, 0)
	return err
}

func describeEnd(index int32, name, mac string) []nl.NetlinkRequestData {
	msg := nl.NewIfInfomsg(unix.AF_UNSPEC)
	msg.Index = index
	msg.Flags, msg.Change = unix.IFF_NOARP, unix.IFF_NOARP|unix.IFF_MULTICAST
	return []nl.NetlinkRequestData{
		msg,
		nl.NewRtAttr(unix.IFLA_IFNAME, nl.ZeroTerminated(name)),
		nl.NewRtAttr(unix.IFLA_ADDRESS, []byte(mac)),
		nl.NewRtAttr(unix.IFLA_MTU, nl.Uint32Attr(mtu)),
		// The default is a queue for each CPU, and each one costs sysfs entries.
		nl.NewRtAttr(unix.IFLA_NUM_TX_QUEUES, nl.Uint32Attr(1)),
		nl.NewRtAttr(unix.IFLA_NUM_RX_QUEUES, nl.Uint32Attr(1)),
	}
}

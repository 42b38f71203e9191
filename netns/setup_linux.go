package netns

import (
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Interface indexes are chosen, not looked up. They leave room for the fallback tunnel devices
// that some hosts put in every namespace.
const (
	loopbackIndex = 1
	nearIndex     = 100
	farIndex      = 101
)

// Setup prepares the network namespace of the calling thread, which must be locked and hold
// CAP_NET_ADMIN and CAP_NET_RAW there. Loopback comes up, and anyone may bind low ports.
// If linked, it also makes the link and returns its far end, for Serve. The file may be passed
// to another process.
func Setup(linked bool) (*os.File, error) {
	h, err := netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return nil, fmt.Errorf("open netlink: %w", err)
	}
	defer h.Close()
	if err := h.LinkSetUp(device(loopbackIndex)); err != nil {
		return nil, fmt.Errorf("bring up loopback: %w", err)
	}
	if err := os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0); err != nil {
		return nil, fmt.Errorf("open the low ports: %w", err)
	}
	if !linked {
		return nil, nil
	}
	if err := addPair(); err != nil {
		return nil, fmt.Errorf("make the veth pair (it needs the kernel's veth module): %w", err)
	}
	if err := configure(h); err != nil {
		return nil, fmt.Errorf("configure the link: %w", err)
	}
	return openFarEnd()
}

func device(index int) netlink.Link {
	return &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: index}}
}

func configure(h *netlink.Handle) error {
	// With no link-local addresses, neither end sends router solicitations.
	const addrGenModeNone = 1
	noIPv6 := errors.Join(
		h.LinkSetIP6AddrGenMode(device(farIndex), addrGenModeNone),
		h.LinkSetIP6AddrGenMode(device(nearIndex), addrGenModeNone))
	// The end that comes up second has a carrier from the start, so it can send at once.
	if err := errors.Join(h.LinkSetUp(device(farIndex)), h.LinkSetUp(device(nearIndex))); err != nil {
		return err
	}
	if err := addAddress(h, sandboxIPv4, net.ParseIP(Nameserver)); err != nil {
		return err
	}
	if noIPv6 != nil {
		return nil // the kernel has no IPv6
	}
	if err := addAddress(h, sandboxIPv6, nil); !errors.Is(err, unix.EACCES) { // EACCES: disable_ipv6
		return err
	}
	return nil
}

// addAddress gives the sandbox an address and the default route of its family.
func addAddress(h *netlink.Handle, cidr string, gateway net.IP) error {
	addr, err := netlink.ParseAddr(cidr)
	if err != nil {
		return err
	}
	addr.Flags = unix.IFA_F_NODAD
	if err := h.AddrAdd(device(nearIndex), addr); err != nil {
		return err
	}
	size := len(addr.Mask)
	if size == net.IPv6len {
		// The kernel adds a route like this from a work queue, and until then drops what arrives.
		own := netlink.Route{
			LinkIndex: nearIndex,
			Dst:       netlink.NewIPNet(addr.IP),
			Table:     unix.RT_TABLE_LOCAL,
			Type:      unix.RTN_LOCAL,
		}
		if err := h.RouteAdd(&own); err != nil {
			return err
		}
	}
	everything := &net.IPNet{IP: make(net.IP, size), Mask: make(net.IPMask, size)}
	return h.RouteAdd(&netlink.Route{LinkIndex: nearIndex, Dst: everything, Gw: gateway})
}

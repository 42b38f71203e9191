package planner

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/text"
)

// execTmp is $TMPDIR when /tmp is noexec.
const execTmp = "/run/tmp"

func showSystem(f frame, v *view, system host.System, tmpExec bool) {
	if !f.onImage() && !f.onDarwin() {
		for _, tree := range system.Trees {
			v.show(tree, false, "the system")
		}
		for path, content := range system.SSHConfigs {
			v.generate(path, content, 0o644, "ssh refuses it unless root or the user owns it")
		}
	}
	const reason = "private, and gone at exit"
	noExec := !tmpExec && !f.Root.Building
	for _, path := range []string{"/tmp", "/var/tmp"} {
		v.mount(plan.Mount{Kind: plan.Tmpfs, Path: path, Writable: true, NoExec: noExec, Reason: reason})
	}
	if noExec {
		v.mount(plan.Mount{Kind: plan.Tmpfs, Path: execTmp, Writable: true, Reason: "$TMPDIR: " + reason})
	}
}

func showProject(f frame, v *view, notes *notices, project host.Project) {
	path, writable := f.project.Path, !f.project.ReadOnly
	if path == host.NoProject {
		const reason = "in place of a project: empty, and gone at exit"
		v.mount(plan.Mount{Kind: plan.Tmpfs, Path: path, Writable: true, Reason: reason})
		return
	}
	if held := project.Holds; len(held) > 1 && writable && f.Copy == "" {
		notes.warn(
			fmt.Sprintf("%s holds %d repositories, and all of them are writable: %s", path, len(held), text.Some(held)),
			"start in the one that you mean: -C "+text.Quote(filepath.Join(path, held[0])))
	}
	source := f.project.Source
	v.mount(plan.Mount{Kind: plan.Bind, Source: source, Path: path, Writable: writable, Reason: "the project"})
	if !f.onDarwin() {
		v.link(project.Links...)
	}
}

func showShares(v *view, shares []host.Share) error {
	shares = slices.Clone(shares)
	slices.SortStableFunc(shares, func(x, y host.Share) int { return cmp.Compare(x.Path, y.Path) })
	for _, share := range shares {
		holdsWritable := slices.ContainsFunc(shares, func(s host.Share) bool {
			return s.Writable && s.Path != share.Path && fspath.Within(s.Path, share.Path)
		})
		outer, inView := v.showing(share.Path)
		switch {
		case share.Path == v.project.Path && share.Writable && v.project.ReadOnly:
			return hint.With(errors.New("the project is both read-only and a writable share"),
				"drop --read-only, or --rw %s", text.Quote(share.Path))
		case share.Writable || !inView || !outer.Writable:
			v.show(share.Place, share.Writable, "shared")
		case outer.Path != share.Path && !holdsWritable:
			v.guard(plan.Guard{Kind: plan.ReadOnly, Path: share.Path, Reason: "shared read-only"})
		default:
			v.show(share.Place, false, "shared")
			if dir := filepath.Dir(share.Path); fspath.Within(dir, outer.Path) && dir != outer.Path {
				v.pin(dir, "holds a read-only share")
			}
		}
	}
	return nil
}

func showSockets(v *view, sockets []host.Place) {
	for _, socket := range sockets {
		m := plan.Mount{
			Kind: plan.Bind, Source: socket.Path, Path: socket.Path, File: !socket.Mode.IsDir(), Socket: true,
			Reason: "a granted socket",
		}
		if outer, ok := v.showing(socket.Path); ok && !m.File {
			m.Writable, m.Source = outer.Writable, outer.Source+strings.TrimPrefix(socket.Path, outer.Path)
		}
		v.mount(m)
		v.link(socket.Links...)
	}
}

func showDevices(v *view, devices []host.Place) {
	for _, device := range devices {
		v.mount(plan.Mount{
			Kind: plan.Device, Source: device.Path, Path: device.Path, Writable: true, File: !device.Mode.IsDir(),
			Reason: "a granted device",
		})
		v.link(device.Links...)
	}
}

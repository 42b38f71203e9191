package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/net/proxy"

	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/text"
)

// sshConnectCommand is ssh's ProxyCommand inside a sandbox whose only way out is the proxy.
func sshConnectCommand() *cobra.Command {
	return &cobra.Command{
		Use:    plan.SSHConnect + " HOST PORT",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			conn, err := dialGuardian(net.JoinHostPort(args[0], args[1]))
			if err != nil {
				return err
			}
			go func() {
				_, _ = io.Copy(conn, os.Stdin)
				conn.Close()
			}()
			if _, err := io.Copy(os.Stdout, conn); !errors.Is(err, net.ErrClosed) {
				return err
			}
			return nil
		},
	}
}

// dialGuardian speaks SOCKS5, which the guardian serves on the same port as HTTP.
func dialGuardian(dest string) (net.Conn, error) {
	guardian, err := url.Parse(os.Getenv("HTTPS_PROXY"))
	if err != nil || guardian.Host == "" {
		return nil, errors.New("HTTPS_PROXY names no proxy: this sandbox has no network")
	}
	guardian.Scheme = "socks5h"
	dialer, err := proxy.FromURL(guardian, proxy.Direct)
	if err != nil {
		return nil, err
	}
	conn, err := dialer.Dial("tcp", dest)
	if err != nil {
		return nil, hint.With(fmt.Errorf("connect to %s: %w", dest, err), "outside the sandbox: asb why %s",
			text.Quote(dest))
	}
	return conn, nil
}

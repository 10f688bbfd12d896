// The guarded core as an AXI4-Lite subordinate with 32 bytes of registers.
//
// AW, W and AR each have a buffer, so they may come in any order, and no output depends on an
// input within a cycle. The answer is SLVERR for an access that the guard refuses, for an address
// that is no multiple of 4, and for a write that lacks a strobe.
`default_nettype none

module ucurve_axi4_lite (
    input  wire        aclk,
    input  wire        aresetn,

    input  wire        s_axi_awvalid,
    output wire        s_axi_awready,
    input  wire [4:0]  s_axi_awaddr,
    input  wire [2:0]  s_axi_awprot,

    input  wire        s_axi_wvalid,
    output wire        s_axi_wready,
    input  wire [31:0] s_axi_wdata,
    input  wire [3:0]  s_axi_wstrb,

    output reg         s_axi_bvalid,
    input  wire        s_axi_bready,
    output reg  [1:0]  s_axi_bresp,

    input  wire        s_axi_arvalid,
    output wire        s_axi_arready,
    input  wire [4:0]  s_axi_araddr,
    input  wire [2:0]  s_axi_arprot,

    output reg         s_axi_rvalid,
    input  wire        s_axi_rready,
    output reg  [31:0] s_axi_rdata,
    output reg  [1:0]  s_axi_rresp,

    output wire        irq
);
    localparam [1:0] OKAY = 2'b00, SLVERR = 2'b10;

    reg        has_aw, has_w, has_ar, is_whole_word;
    reg [4:0]  write_address, read_address;
    reg [31:0] data_in;

    assign {s_axi_awready, s_axi_wready, s_axi_arready} = ~{has_aw, has_w, has_ar};

    // If both are waiting, they take turns.
    reg        wrote_last;
    wire       wants_write = has_aw && has_w && !s_axi_bvalid;
    wire       wants_read = has_ar && !s_axi_rvalid;
    wire       write = wants_write && !(wants_read && wrote_last);
    wire [4:0] address = write ? write_address : read_address;
    wire       is_malformed = address[1:0] != 0 || (write && !is_whole_word);

    wire        ready, refused;
    wire [31:0] data_out;

    ucurve_guard guard (
        .clk(aclk), .reset(!aresetn),
        .request((wants_write || wants_read) && !is_malformed), .ready(ready),
        .write(write), .number(address[4:2]), .data_in(data_in), .data_out(data_out),
        .refused(refused), .irq(irq)
    );

    wire [1:0] response = is_malformed || refused ? SLVERR : OKAY;

    always @(posedge aclk) begin
        if (s_axi_awvalid && s_axi_awready) {has_aw, write_address} <= {1'b1, s_axi_awaddr};
        if (s_axi_arvalid && s_axi_arready) {has_ar, read_address} <= {1'b1, s_axi_araddr};
        if (s_axi_wvalid && s_axi_wready)
            {has_w, is_whole_word, data_in} <= {1'b1, &s_axi_wstrb, s_axi_wdata};

        if (s_axi_bready) s_axi_bvalid <= 1'b0;
        // An output may be a shared secret, so it does not stay on the bus.
        if (s_axi_rready) {s_axi_rvalid, s_axi_rdata} <= 0;

        if (ready && write) begin
            {has_aw, has_w, wrote_last} <= 3'b001;
            {s_axi_bvalid, s_axi_bresp} <= {1'b1, response};
        end else if (ready && wants_read) begin
            {has_ar, wrote_last} <= 2'b00;
            {s_axi_rvalid, s_axi_rresp, s_axi_rdata} <= {1'b1, response, data_out};
        end

        if (!aresetn) begin
            {has_aw, has_w, has_ar, wrote_last} <= 0;
            {s_axi_bvalid, s_axi_rvalid, s_axi_rdata} <= 0;
        end
    end

    wire unused = &{1'b0, s_axi_awprot, s_axi_arprot};
endmodule

`default_nettype wire

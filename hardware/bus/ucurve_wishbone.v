// The guarded core as a Wishbone B4 slave: classic cycles, and a port and granularity of 32 bits.
//
// ERR ends an access that the guard refuses, and a write that does not select all four bytes.
// A read ignores SEL, which some masters leave at 0.
`default_nettype none

module ucurve_wishbone (
    input  wire        clk_i,
    input  wire        rst_i,

    input  wire        cyc_i,
    input  wire        stb_i,
    input  wire        we_i,
    input  wire [4:2]  adr_i,
    input  wire [3:0]  sel_i,
    input  wire [31:0] dat_i,
    output reg  [31:0] dat_o,
    output wire        ack_o,
    output wire        err_o,

    output wire        irq
);
    reg  answering, failed;
    wire selected = cyc_i && stb_i;
    wire waiting = selected && !answering;
    wire is_malformed = we_i && sel_i != 4'b1111;

    wire        ready, refused;
    wire [31:0] data_out;

    ucurve_guard guard (
        .clk(clk_i), .reset(rst_i),
        .request(waiting && !is_malformed), .ready(ready),
        .write(we_i), .number(adr_i), .data_in(dat_i), .data_out(data_out),
        .refused(refused), .irq(irq)
    );

    always @(posedge clk_i) begin
        answering <= !rst_i && waiting && ready;
        failed <= is_malformed || refused;
        dat_o <= data_out;
    end

    // A master that has given up gets no answer.
    assign ack_o = selected && answering && !failed;
    assign err_o = selected && answering && failed;
endmodule

`default_nettype wire
